"""The real apt and dpkg, confined to a temporary folder, and signed loopback repositories of stand-in packages."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from email.utils import formatdate
from pathlib import Path

_FOLDERS = (
    "etc/apt/apt.conf.d etc/apt/preferences.d etc/apt/sources.list.d etc/rc2.d usr/sbin "
    "etc/systemd/system/multi-user.target.wants var/cache/apt/archives/partial var/lib/apt/lists/partial "
    "var/lib/dpkg/info var/lib/dpkg/updates var/log/apt"
)


def _output(*argv, **options):
    return subprocess.run(argv, check=True, capture_output=True, **options).stdout


def stand_in(folder, name, version="1.0", files=None, **fields):
    tree = folder / f"{name}_{version}.tree"
    fields = {"Package": name, "Version": version, "Architecture": "amd64", **fields}
    fields |= {"Maintainer": "nobody <nobody@example.org>", "Description": "a stand-in"}
    control = "".join(f"{key}: {value}\n" for key, value in fields.items())
    for path, text in {"DEBIAN/control": control, **(files or {})}.items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        (tree / path).write_text(text)
    for path in [tree, *tree.rglob("*")]:
        path.chmod(0o755)
    package = folder / f"{name}_{version}_amd64.deb"
    _output("dpkg-deb", "--root-owner-group", "-Znone", "-b", tree, package)
    return package


@dataclass(frozen=True)
class Signer:
    home: Path

    def gpg(self, *arguments, **options):
        return _output("gpg", "--homedir", self.home, "--batch", *arguments, **options)

    def __enter__(self):
        self.home.chmod(0o700)
        self.gpg("--passphrase", "", "--quick-generate-key", "nobody@example.org", "ed25519", "sign")
        return self

    def __exit__(self, *_):
        _output("gpgconf", "--homedir", self.home, "--kill", "gpg-agent")


def publish(repository, suite, packages, signer=None):
    """The packages must lie in the repository's folder."""
    stanzas = []
    for package in packages:
        content = package.read_bytes()
        stanzas.append(
            _output("dpkg-deb", "--field", package, text=True)
            + f"Filename: {package.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"
        )
    index = "\n".join(stanzas).encode()
    folder = repository / "dists" / suite
    (folder / "main/binary-amd64").mkdir(parents=True, exist_ok=True)
    (folder / "main/binary-amd64/Packages").write_bytes(index)
    release = (
        f"Codename: {suite}\nDate: {formatdate(usegmt=True)}\nArchitectures: amd64\nComponents: main\n"
        f"SHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} main/binary-amd64/Packages\n"
    ).encode()
    if signer:
        (folder / "InRelease").write_bytes(signer.gpg("--clearsign", input=release))
    else:
        (folder / "Release").write_bytes(release)


@dataclass(frozen=True)
class AptSandbox:
    root: Path

    def create(self, distribution_url):
        for folder in _FOLDERS.split():
            (self.root / folder).mkdir(parents=True)
        (self.root / "var/lib/dpkg/status").touch()
        (self.root / "etc/apt/sources.list").write_text(f"deb [trusted=yes] {distribution_url} stable main\n")
        (self.root / "apt.conf").write_text(
            f'Dir "{self.root}/";\nDir::State::status "{self.root}/var/lib/dpkg/status";\n'
            f'DPkg::Options {{ "--root={self.root}"; "--log={self.root}/var/log/dpkg.log"; }};\n'
            'APT::Sandbox::User "root";\nAcquire::Retries "0";\n'
        )
        return self

    @property
    def environment(self):
        return {
            "APT_CONFIG": str(self.root / "apt.conf"),
            "DPKG_ROOT": str(self.root),
            "DPKG_ADMINDIR": str(self.root / "var/lib/dpkg"),
            "DPKG_FORCE": "not-root,script-chrootless,bad-path,unsafe-io",
            "no_proxy": "127.0.0.1",
        }

    def run(self, *argv):
        return _output(*argv, env=os.environ | self.environment, text=True)

    def install(self, package):
        self.run("dpkg", f"--log={self.root}/var/log/dpkg.log", "--install", package)

    def installed(self):
        listing = self.run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Version}\n")
        rows = [line.split() for line in listing.splitlines()]
        return {row[1]: row[2] for row in rows if row[0] == "installed"}
