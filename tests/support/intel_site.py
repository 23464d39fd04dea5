"""A loopback server laid out like Intel's download site, with small stand-ins for the SDK and the runtime."""

import hashlib
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

RELEASE = "sgx-dcap/1.27.1/linux"
INSTALLER = "distro/Debian13/sgx_linux_x64_sdk_2.30.101.1.bin"
RUNTIME = "distro/Debian13/sgx_debian_local_repo.tgz"


def installer(version):
    """Takes --prefix as Intel's does, and leaves a signing tool that prints this version."""
    return f"""#!/bin/sh
tools="${{1#--prefix=}}/sgxsdk/bin/x64"
mkdir -p "$tools"
printf '#!/bin/sh\\necho {version}\\n' > "$tools/sgx_sign"
chmod +x "$tools/sgx_sign"
""".encode()


def debian_package(folder, name, files, depends=None):
    tree = folder / f"{name}.tree"
    fields = {"Package": name, "Version": "1.0", "Architecture": "amd64", "Depends": depends}
    fields |= {"Maintainer": "nobody <nobody@example.org>", "Description": "a stand-in"}
    control = "".join(f"{key}: {value}\n" for key, value in fields.items() if value)
    for path, text in {"DEBIAN/control": control, **files}.items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        (tree / path).write_text(text)
    for path in [tree, *tree.rglob("*")]:
        path.chmod(0o755)
    package = folder / f"{name}_1.0_amd64.deb"
    subprocess.run(["dpkg-deb", "--root-owner-group", "-b", tree, package], check=True, capture_output=True)
    return package


def runtime_archive(folder):
    needs = {
        "libsgx-urts": "libsgx-enclave-common",
        "libsgx-enclave-common": None,
        "libsgx-urts-dbgsym": None,
    }
    archive = folder / "runtime.tgz"
    with tarfile.open(archive, "w:gz") as tar:
        for name, depends in needs.items():
            package = debian_package(folder, name, {f"usr/share/{name}/stand-in": ""}, depends)
            tar.add(package, f"sgx_debian_local_repo/pool/main/libs/{name}/{package.name}")
    return archive.read_bytes()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Site(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=root))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.release = root / RELEASE
        self.checksums = self.release / "SHA256SUM_dcap_1.27.1.cfg"
        self.requests = []

    def publish(self, path, content):
        (self.release / path).parent.mkdir(parents=True, exist_ok=True)
        (self.release / path).write_bytes(content)
        with self.checksums.open("a") as checksums:
            checksums.write(f"{sha256(content)}  {path}\n")


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(self.path)


@contextmanager
def serving(root):
    with Site(root) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
