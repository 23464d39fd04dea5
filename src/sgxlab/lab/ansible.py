"""The one place that calls ansible-runner."""

import logging
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgxlab import assets
from sgxlab.errors import SgxlabError
from sgxlab.lab.commands import last_lines, tool_environment

log = logging.getLogger(__name__)

# Nobody sees Ansible's terminal, so a question there gets the safe answer instead of waiting for ever.
_ANSWERS = {r"continue connecting.*\?\s*$": "no", r"(?i)(passphrase|password)[^\n]*:\s*$": ""}
_USER_CONFIGURATIONS = ("ansible.cfg", "~/.ansible.cfg")


class PlaybookFailed(SgxlabError):
    pass


@dataclass
class Outcome:
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each host's last task result."""
    problems: list[str] = field(default_factory=list)
    output: list[str] = field(default_factory=list)

    def note(self, event: dict[str, Any]) -> None:
        data = event.get("event_data", {})
        result = data.get("res", {})
        self.output.append(event.get("stdout", ""))
        if event["event"] == "runner_on_ok":
            self.results[data["host"]] = result
        elif event["event"] == "runner_on_unreachable":
            self.problems.append(f"{data['host']} cannot be reached: {result.get('msg', '')}".strip())
        elif event["event"] == "runner_on_failed" and not data.get("ignore_errors"):
            details = "\n".join(
                filter(None, [str(result.get("msg", "")), last_lines(result.get("stderr", ""))])
            )
            self.problems.append(f"{data['host']}: {data['task']}: {details}")


def _environment() -> dict[str, str]:
    environment = {
        **tool_environment(),
        "ANSIBLE_ROLES_PATH": str(assets.path("ansible/roles")),
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_INVENTORY_UNPARSED_FAILED": "True",
        # ansible-runner would turn this off.
        "ANSIBLE_HOST_KEY_CHECKING": os.environ.get("ANSIBLE_HOST_KEY_CHECKING", "True"),
    }
    if "ANSIBLE_CONFIG" not in os.environ and not any(
        Path(file).expanduser().exists() for file in _USER_CONFIGURATIONS
    ):
        environment["ANSIBLE_CONFIG"] = str(assets.path("ansible.cfg"))
    return environment


def play(
    playbook: str,
    inventory: str,
    limit: str | None,
    variables: Mapping[str, object] | None = None,
    *,
    announce_tasks: bool = False,
) -> Outcome:
    import ansible_runner

    outcome = Outcome()

    def on_event(event: dict[str, Any]) -> bool:
        outcome.note(event)
        if announce_tasks and event["event"] == "playbook_on_task_start":
            task = event["event_data"]["task"]
            if not task.startswith("Validating arguments"):
                log.info("  %s", task)
        return False

    def on_status(status: dict[str, str], runner_config: Any) -> None:
        # ansible-runner records its whole environment there, secrets included.
        Path(runner_config.artifact_dir, "command").unlink(missing_ok=True)

    with tempfile.TemporaryDirectory(prefix="sgxlab-ansible-") as private:
        runner = ansible_runner.run(
            private_data_dir=private,
            project_dir=str(Path.cwd()),
            playbook=str(assets.path(playbook)),
            inventory=[inventory],
            limit=limit,
            extravars=dict(variables or {}),
            envvars=_environment(),
            passwords=_ANSWERS,
            suppress_env_files=True,
            quiet=True,
            event_handler=on_event,
            status_handler=on_status,
            # Without a callback of ours, ansible-runner takes over SIGINT.
            cancel_callback=lambda: False,
        )
    if runner.rc != 0:
        raise PlaybookFailed(
            "\n".join(outcome.problems) or last_lines("\n".join(filter(None, outcome.output)))
        )
    return outcome
