"""A real sshd on loopback, with a home folder of its own."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.cli import wait_for


@dataclass(frozen=True)
class Sshd:
    home: Path
    port: int

    @property
    def authorized_keys(self):
        return self.home / ".ssh/authorized_keys"

    @property
    def variables(self):
        """For its line in an inventory."""
        return (
            f"ansible_host=127.0.0.1 ansible_port={self.port} ansible_user={getpass.getuser()} "
            f"ansible_ssh_private_key_file={self.home}/user_key ansible_remote_tmp={self.home}/tmp "
            f"ansible_ssh_common_args='-o UserKnownHostsFile={self.home}/known_hosts -o ControlPath=none'"
        )


@contextmanager
def private_sshd(home):
    program = shutil.which("sshd", path="/usr/sbin")
    if not program:
        pytest.skip("needs openssh-server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        sshd = Sshd(home, probe.getsockname()[1])
    sshd.authorized_keys.parent.mkdir(parents=True)
    for name in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / name], check=True)
    sshd.authorized_keys.write_text((home / "user_key.pub").read_text())
    (home / "known_hosts").write_text(f"[127.0.0.1]:{sshd.port} {(home / 'host_key.pub').read_text()}")
    settings = {
        "ListenAddress": f"127.0.0.1:{sshd.port}",
        "HostKey": home / "host_key",
        "AuthorizedKeysFile": sshd.authorized_keys,
        "PidFile": home / "pid",
        "SetEnv": f"HOME={home} SGXLAB_LOCK={home}/lock",
        "Subsystem": "sftp internal-sftp",
        "StrictModes": "no",
        "PasswordAuthentication": "no",
        "KbdInteractiveAuthentication": "no",
    }
    (home / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen([program, "-D", "-f", home / "config", "-E", home / "log"]) as process:
        try:
            wait_for((home / "pid").exists)
            yield sshd
        finally:
            process.terminate()
