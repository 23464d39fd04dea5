"""Carries one call to the executor on a host and brings the reply back.

It uses Ansible's connection, and so its users, jump hosts and `become`, but no module: each module would start
another Python on the host, and `fetch` would pass a visit's samples through base64.
"""

import shlex
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

# A call is silent for as long as a visit lasts. The user's own options come first and win.
_KEEP_ALIVE = "-o ServerAliveInterval=60 -o ServerAliveCountMax=10"


class ActionModule(ActionBase):  # type: ignore[misc]
    TRANSFERS_FILES = True
    _VALID_ARGS = frozenset({"exchange", "python"})

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if self._connection.transport == "ssh":
            own_options = self._connection.get_option("ssh_extra_args") or ""
            self._connection.set_option("ssh_extra_args", f"{own_options} {_KEEP_ALIVE}")
        super().run(tmp, task_vars)
        exchange = Path(self._task.args["exchange"])
        remote = self._connection._shell.tmpdir
        try:
            for file in sorted(exchange.iterdir()):
                self._transfer_file(str(file), f"{remote}/{file.name}")
            python = self._task.args["python"]
            call = [
                "python3" if python.startswith("auto") else python,
                "-I",
                "-S",
                f"{remote}/executor.pyz",
                "call",
            ]
            done = self._low_level_execute_command(shlex.join(call))
            if done["rc"] != 0:
                raise AnsibleActionFail(f"{done['stdout']}{done['stderr']}".strip())
            self._connection.fetch_file(f"{remote}/reply", str(exchange / "reply"))
        finally:
            self._remove_tmp_path(remote)
        return {"changed": False}
