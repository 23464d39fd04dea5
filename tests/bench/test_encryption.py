import os

import pytest


@pytest.fixture(params=["openssl", "sdk", "sgx-ssl"])
def cipher(request, bench):
    """Runs aes-gcm with one library, and checks that it was that one."""
    name = request.param
    if name != "openssl":
        request.getfixturevalue("sdk" if name == "sdk" else "sgx_ssl")

    def run(arguments, **common):
        library = "sgx-ssl" if name == "sgx-ssl" else "sdk"
        runtime = "native" if name == "openssl" else "sgx-sim"
        outcome = bench(f"aes-gcm --enclave-library {library} {arguments}", runtime=runtime, **common)
        assert outcome.result["library"].startswith("sgx_tcrypto" if name == "sdk" else "OpenSSL ")
        return outcome

    return run


@pytest.mark.parametrize("buffers", ["outside", "epc"])
@pytest.mark.parametrize("direction", ["encrypt", "decrypt"])
def test_messages_are_counted_and_a_longer_one_takes_longer(cipher, direction, buffers):
    arguments = f"--direction {direction} --buffers {buffers}"
    short = cipher(f"{arguments} --size 17", samples=20, warmup=2)
    assert short.checks == {"size_bytes": 17, "test_vectors": 2, "messages": 2200, "enclaves": 1}
    assert cipher(f"{arguments} --size 5MiB", samples=3, warmup=1).median > 20 * short.median


@pytest.mark.parametrize(("enclaves", "count"), [("one", 1), ("each", 2)])
def test_each_thread_has_its_own_cpu_and_samples(cipher, two_cpus, enclaves, count):
    outcome = cipher(f"--threads 2 --enclaves {enclaves} --buffers epc --size 1MiB", samples=20, warmup=2)
    assert len(set(outcome.result["cpus"])) == len(outcome.result["series"]) == 2
    assert len(outcome.samples) == 40
    assert outcome.checks["enclaves"] == count
    # The thread that is first keeps working for the other.
    assert outcome.checks["messages"] > 2 * 22


def test_more_threads_than_cpus_are_skipped(bench):
    one_cpu = {min(os.sched_getaffinity(0))}
    bench("aes-gcm --threads 8", lambda: os.sched_setaffinity(0, one_cpu)).assert_failed(
        77, "8 threads need a CPU"
    )


def test_without_openssls_headers_only_encryption_is_missing(bench_built_with):
    bench = bench_built_with((), "HAS_OPENSSL=")
    bench("aes-gcm").assert_failed(77, "built without OpenSSL")
    assert bench("ecall").checks["calls"] > 0
