"""A provisioned Debian 13 host under Bochs, the one emulator in Debian that has Intel's VT-x and EPT."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.lab import Lab
from support.plain_hosts import KEEP, install_grub, inventory_line

from sgxlab import assets
from sgxlab.lab.emulated_host import EmulatedHost
from sgxlab.lab.images.debian_disk import Recipe, debian_disk
from sgxlab.lab.images.toolchain import bootstrap, toolchain
from sgxlab.lab.practice import preinstalled_packages
from sgxlab.lab.tools import commands
from sgxlab.lab.tools.cache import cache_root, cached, fingerprint
from sgxlab.lab.tools.commands import free_loopback_port

NAME = "test-intel"
_BOCHS = "bochs,bochs-term,bochsbios,vgabios,ncurses-base"
# The cloud kernel has no driver for Bochs's network card.
_PACKAGES = ("linux-image-amd64", "grub-pc-bin", "grub2-common")
_FIT_FOR_BOCHS = """
apt-get purge -y 'linux-image-*cloud*'
sed -i 's/^INCLUDE_MODULES="/&ata_piix sd_mod /' /etc/tiny-initramfs/tiny-initramfs.conf
update-tirfs
: > /etc/fstab
echo 'LoginGraceTime 0' > /etc/ssh/sshd_config.d/slow.conf
# With Bochs's virtual APIC, guests stop with "hardware error 0x7".
echo 'options kvm_intel enable_apicv=0' > /etc/modprobe.d/bochs.conf
"""
# Bochs's DHCP server leaves some boots without a lease. This is the address that it forwards SSH to.
_FIX_ADDRESS = """
cat > /etc/systemd/network/10-bochs.network <<'END'
[Match]
Driver=e1000
[Network]
Address=10.0.2.15/24
Gateway=10.0.2.2
END
"""
_KERNEL_ARGUMENTS = "root=/dev/sda1 rw no_timer_check tsc_early_khz=200000 tsc=reliable"
_BOCHSRC = """
cpu: model=corei7_skylake_x, count=1, ips=200000000, ignore_bad_msrs=1
memory: guest=2048, host=2048
romimage: file={root}/usr/share/bochs/BIOS-bochs-latest
vgaromimage: file={root}/usr/share/vgabios/vgabios.bin
pci: enabled=1, chipset=i440fx, slot1=e1000
e1000: enabled=1, mac=52:54:00:12:34:56, ethmod=slirp, script=slirp.conf
ata0-master: type=disk, mode=flat, path=disk.raw
boot: disk
clock: sync=slowdown, time0=utc
com1: enabled=1, mode=file, dev=console.log
display_library: term
speaker: enabled=0
sound: driver=dummy
log: bochs.log
info: action=ignore
error: action=ignore
"""


def _unpack_bochs(root):
    options = ["--variant=extract", f"--include={_BOCHS}"]
    bootstrap("bookworm", root / "packages.tar", toolchain().keyring, options, "fetch Bochs")
    commands.run(
        ["tar", "-xf", "packages.tar", "--no-same-owner", "--exclude=./dev"], "unpack Bochs", cwd=root
    )
    (root / "packages.tar").unlink()


def _disk():
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(assets.path("host-setup/practice-host/configure.sh").read_text() + _FIT_FOR_BOCHS)
        script.flush()
        return debian_disk(Recipe(NAME, "trixie", (*preinstalled_packages(), *_PACKAGES), Path(script.name)))


def _lab(machine):
    lab = Lab(machine, machine.folder / "inventory.ini")
    lab.inventory.write_text(inventory_line(machine))
    return lab


class BochsHost(EmulatedHost):
    """Its first boot is under QEMU, which can hand it its keys and start a kernel without a bootloader."""

    def pid(self):
        try:
            pid = int((self.folder / "bochs.pid").read_text())
            return pid if Path(f"/proc/{pid}/cwd").resolve(strict=True) == self.folder.resolve() else None
        except OSError:
            return None

    def prepare(self):
        under_qemu = EmulatedHost(self.folder)
        under_qemu.start(_disk)
        try:
            lab = _lab(under_qemu)
            lab.playbook("site.yml")  # Under Bochs this takes most of an hour.
            install_grub(lab, _KERNEL_ARGUMENTS)
            lab.root(_FIX_ADDRESS)
        finally:
            under_qemu.stop()
        convert = [toolchain().qemu_img, "convert", "disk.qcow2", "disk.raw"]
        commands.run(convert, "convert the disk", cwd=self.folder)

    def boot(self):
        root = cached("bochs", fingerprint(_BOCHS), _unpack_bochs)
        libraries, port = root / "usr/lib/x86_64-linux-gnu", free_loopback_port()
        files = {
            "port": str(port),
            "bochsrc": _BOCHSRC.format(root=root),
            # Without its first line, the file is ignored.
            "slirp.conf": f"# slirp config\nhostfwd = tcp:127.0.0.1:{port}-:22\n",
            "debugger": "continue\n",
            "console.log": "",
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        (self.folder / "disk.raw.lock").unlink(missing_ok=True)
        loader = [root / "lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", "--library-path"]
        loader.append(f"{root}/lib/x86_64-linux-gnu:{libraries}")
        with (self.folder / "output.log").open("w") as output:
            bochs = subprocess.Popen(
                [*loader, root / "usr/bin/bochs-bin", "-q", "-f", "bochsrc", "-rc", "debugger"],
                cwd=self.folder,
                env={
                    "LTDL_LIBRARY_PATH": f"{libraries}/bochs/plugins",
                    "TERM": "vt100",
                    "TERMINFO": f"{root}/lib/terminfo",
                },
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        (self.folder / "bochs.pid").write_text(str(bochs.pid))
        self._await_login()

    def _await_login(self):
        """Bochs's network never drops the packets of unanswered probes, and later connections can hang behind them."""
        deadline = time.monotonic() + 1800
        while b"login:" not in (self.folder / "console.log").read_bytes():
            assert self.pid() and time.monotonic() < deadline, f"Bochs did not boot; see {self.folder}"
            time.sleep(1)
        subprocess.run(self.ssh_command("true"), stdin=subprocess.DEVNULL, check=True)


@contextmanager
def running_intel_host():
    machine = BochsHost(cache_root() / "plain" / NAME)
    if not os.environ.get(KEEP):
        machine.delete()
    try:
        if not (machine.folder / "disk.raw").exists():
            machine.prepare()
        if not machine.pid():
            machine.boot()
        yield _lab(machine)
    finally:
        if not os.environ.get(KEEP):
            machine.delete()
