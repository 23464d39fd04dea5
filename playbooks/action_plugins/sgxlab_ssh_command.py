"""Tells how the inventory reaches a host, as a command line of `ssh`. It connects to nothing."""

import shlex
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        if self._connection.transport != "ssh":
            return {"transport": self._connection.transport}
        option = self._connection.get_option
        # In Ansible's order, because ssh takes the first value of each setting.
        arguments = shlex.split(option("ssh_args") or "")
        if not option("host_key_checking"):
            arguments += ["-o", "StrictHostKeyChecking=no"]
        if option("port"):
            arguments += ["-o", f"Port={option('port')}"]
        if key := option("private_key_file"):
            arguments += ["-o", f'IdentityFile="{Path(key).expanduser()}"']
        if option("remote_user"):
            arguments += ["-l", option("remote_user")]
        arguments += shlex.split(option("ssh_common_args") or "") + shlex.split(
            option("ssh_extra_args") or ""
        )
        return {
            "transport": "ssh",
            "program": option("ssh_executable"),
            "arguments": arguments,
            "destination": option("host") or self._play_context.remote_addr,
        }
