"""A VM under QEMU's emulator that can itself run KVM guests. It keeps its disk from one start to the next."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sgxlab.errors import SgxlabError
from sgxlab.executor.protocol.paths import short_address
from sgxlab.lab.images.debian_disk import KERNEL_ARGUMENTS, Disk
from sgxlab.lab.images.toolchain import toolchain
from sgxlab.lab.tools import commands
from sgxlab.lab.tools.cache import exclusive, fingerprint
from sgxlab.lab.transport.ssh_keys import BootKeys

log = logging.getLogger(__name__)

_USER = "lab"
_BOOT_SECONDS = 600
_SHUTDOWN_SECONDS = 90
_SNAPSHOT = "suspended"
_SYNC_IF_IDLE = 'grep -qx 0 /sys/module/kvm_amd/refcnt && test -z "$(ls /var/lib/sgxlab/jobs)" && sync'
# With two, QEMU 7.2 can keep a translation of code that the other CPU has just patched, and the kernel dies of
# "Oops: int3" while a guest boots. Running both in one thread avoids that, but then guests stall.
CPUS = 1
# The emulator offers AMD-V with nested paging, but not Intel's VT-x. Its CMPXCHG16B can leave an operand in
# the flags, and an interrupt just then ends in "Oops: double fault"; Linux does without the instruction.
_MACHINE = f"-accel tcg -cpu EPYC,+svm,+npt,-cx16 -smp {CPUS} -m 3072 -nodefaults -display none"


@dataclass(frozen=True)
class EmulatedHost:
    folder: Path
    options: tuple[str, ...] = ()
    """For QEMU. They come last, and so override the others."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def keys(self) -> BootKeys:
        return BootKeys(self.folder)

    @property
    def port(self) -> int:
        return int((self.folder / "port").read_text())

    @property
    def _suspended(self) -> Path:
        """Says that the disk holds the machine's memory, and for which hardware."""
        return self.folder / "suspended"

    @property
    def _hardware(self) -> str:
        return fingerprint(str(toolchain().qemu), _MACHINE, KERNEL_ARGUMENTS, *self.options)

    def pid(self) -> int | None:
        """Of its QEMU, if that runs. A stale pid file may name someone else's process."""
        try:
            pid = int((self.folder / "qemu.pid").read_text())
            arguments = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
        except (OSError, ValueError):
            return None
        return pid if bytes(self.folder / "qemu.pid") in arguments else None

    def ansible_variables(self) -> dict[str, str]:
        return {"ansible_user": _USER, **self.keys.ansible_variables(self.port)}

    def ssh_command(self, *command: str) -> list[str]:
        return ["ssh", *self.keys.ssh_options(), "-p", str(self.port), f"{_USER}@127.0.0.1", *command]

    def start(self, disk: Callable[[], Disk], *, bootloader: bool = False) -> bool:
        """Returns once SSH answers; True if it was not running before."""
        with exclusive(self.folder.parent / f"{self.name}.lock"):
            was_stopped, resumes = self.pid() is None, False
            if was_stopped:
                base = disk()
                self._create(base)
                log.info("Starting the emulated host %s", self.name)
                resumes = self._launch(base, bootloader)
            try:
                self._await_ssh()
                if resumes:
                    self._order(f"delvm {_SNAPSHOT}")
                    commands.run(
                        self.ssh_command(f"sudo date -s @{time.time()}"), f"set the clock of {self.name}"
                    )
            except BaseException:
                if was_stopped:
                    self.power_off()
                raise
            return was_stopped

    def stop(self) -> None:
        """Its next start is a boot."""
        self._suspended.unlink(missing_ok=True)
        if self.pid() is None:
            return
        log.info("Stopping the emulated host %s", self.name)
        self._order("system_powerdown")
        self._await_exit(_SHUTDOWN_SECONDS)
        self.power_off()

    def suspend(self) -> None:
        """Ends its QEMU too, but saves its memory, which spares the next start a boot. A busy host is stopped."""
        with exclusive(self.folder.parent / f"{self.name}.lock"):
            idle = subprocess.run(
                self.ssh_command(_SYNC_IF_IDLE), stdin=subprocess.DEVNULL, capture_output=True
            )
            if idle.returncode != 0:
                self.stop()
                return
            log.info("Suspending the emulated host %s", self.name)
            if _SNAPSHOT in self._order("stop", f"savevm {_SNAPSHOT}", "info snapshots").split():
                self._suspended.write_text(self._hardware)
            self.power_off()

    def _order(self, *orders: str) -> str:
        """Returns what QEMU's monitor answered to the last."""
        with socket.socket(socket.AF_UNIX) as monitor:
            with short_address(self.folder / "monitor") as address:
                monitor.connect(address)
            for order in ("", *(f"{order}\n" for order in orders)):
                monitor.sendall(order.encode())
                answer = b""
                while not answer.endswith(b"(qemu) ") and (more := monitor.recv(4096)):
                    answer += more
        return answer.decode()

    def power_off(self) -> None:
        if pid := self.pid():
            os.kill(pid, signal.SIGTERM)
            self._await_exit(_SHUTDOWN_SECONDS)

    def delete(self) -> None:
        self.power_off()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _await_exit(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.pid() and time.monotonic() < deadline:
            time.sleep(0.05)

    def _create(self, base: Disk) -> None:
        # The time tells a base that was pruned and built again from the one that the overlay was made on.
        identity = f"{base.image} {base.image.stat().st_mtime_ns}"
        made_from = self.folder / "base"
        if made_from.exists() and made_from.read_text() == identity:
            return
        self.delete()
        self.folder.mkdir(mode=0o700, parents=True)
        self.keys.generate(_USER)
        commands.run(
            [toolchain().qemu_img, "create", "-f", "qcow2", "-F", "qcow2", "-b", base.image, "disk.qcow2"],
            f"create the disk of {self.name}",
            cwd=self.folder,
        )
        made_from.write_text(identity)

    def _launch(self, base: Disk, bootloader: bool) -> bool:
        """True if it resumes from saved memory."""
        resumes = self._suspended.exists() and self._suspended.read_text() == self._hardware
        # At once: from now on the disk is newer than that memory.
        self._suspended.unlink(missing_ok=True)
        (self.folder / "port").write_text(str(commands.free_loopback_port()))
        direct_boot: list[str | Path] = [
            "-kernel",
            base.kernel,
            "-initrd",
            base.initrd,
            "-append",
            KERNEL_ARGUMENTS,
        ]
        commands.run(
            [
                *(str(toolchain().qemu), *_MACHINE.split(), "-name", self.name),
                *([] if bootloader else direct_boot),
                *("-drive", "file=disk.qcow2,if=virtio,discard=unmap"),
                *("-nic", f"user,model=virtio-net-pci,hostfwd=tcp:127.0.0.1:{self.port}-:22"),
                *("-device", "virtio-rng-pci", "-smbios", f"type=11,path={self.keys.credential.name}"),
                *("-serial", "file:console.log", "-monitor", "unix:monitor,server=on,wait=off"),
                *("-daemonize", "-pidfile", str(self.folder / "qemu.pid")),
                *(["-loadvm", _SNAPSHOT] if resumes else []),
                *self.options,
            ],
            f"start {self.name}",
            cwd=self.folder,
        )
        return resumes

    def _await_ssh(self) -> None:
        started = time.monotonic()
        ssh, *arguments = self.ssh_command("true")
        while self.pid() and (waited := time.monotonic() - started) < _BOOT_SECONDS:
            # The emulator accepts a connection at once, and passes it on ever more rarely while nothing listens.
            probe = [ssh, "-o", f"ConnectTimeout={2 + waited // 15:.0f}", *arguments]
            if subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
                return
            time.sleep(0.2)
        raise SgxlabError(
            f"the emulated host {self.name} did not boot; its console is in {self.folder / 'console.log'}",
            f"`sgxlab practice down --delete --name {self.name}` makes it start afresh",
        )
