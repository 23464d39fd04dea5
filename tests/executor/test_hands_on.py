from concurrent.futures import ThreadPoolExecutor

from sgxlab.executor.durable import write_json
from sgxlab.executor.hands_on import await_hold
from sgxlab.executor.rendezvous import Rendezvous


def test_waiting_lets_the_job_start_and_returns_its_report(tmp_path):
    job = Rendezvous(tmp_path)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(await_hold, tmp_path)
        job.await_controller()
        write_json(tmp_path / "held.json", {"output": "ready"})
        assert waiting.result(timeout=60) == {"output": "ready"}
    job.wake_controllers()


def test_waiting_ends_when_the_visit_fails(tmp_path):
    job = Rendezvous(tmp_path)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(await_hold, tmp_path)
        job.await_controller()
        job.wake_controllers()
        assert waiting.result(timeout=60) is None


def test_a_job_that_has_ended_is_not_waited_for(tmp_path):
    assert await_hold(tmp_path) is None
