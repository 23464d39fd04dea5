"""Give a folder of built programs its loader, shared libraries and bundle.json."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

LOADER = Path("/lib64/ld-linux-x86-64.so.2")
STUB_MESSAGE = b"Please use the correct uRTS library"


class MissingLibrary(Exception):
    pass


def linked_libraries(program: Path, search: list[str], preload: str = "") -> dict[str, Path]:
    """Ask the loader, as ldd does. A library to preload that is not installed is left out."""
    env = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_LIBRARY_PATH": ":".join(search), "LD_PRELOAD": preload}
    listing = subprocess.run([LOADER, program], env=env, capture_output=True, text=True, check=True).stdout
    missing = re.findall(r"(\S+) => not found", listing)
    if missing:
        raise MissingLibrary(f"{missing[0]} is not installed")
    found = re.findall(r"^\s*([^/\s]+) => (.+) \(0x\w+\)$", listing, re.MULTILINE)
    return {name: Path(path) for name, path in found}


def hardware_libraries(program: Path, search: list[str]) -> dict[str, Path]:
    libraries = linked_libraries(program, search)
    intel = b"".join(path.read_bytes() for name, path in libraries.items() if name.startswith("libsgx_"))
    if STUB_MESSAGE in intel:
        raise MissingLibrary("the only libsgx_urts is the SDK's link-time stub")
    # What Intel's libraries open with dlopen differs by release; they name it in their strings.
    named = {name.decode() for name in re.findall(rb"libsgx_\w+\.so\.\d+", intel)}
    return linked_libraries(program, search, preload=":".join(sorted(named - libraries.keys())))


def libraries_by_runtime(bundle: Path, sdk: Path | None) -> dict[str, dict[str, Path]]:
    search = [folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    runtimes = {"native": linked_libraries(bundle / "bin/bench-native", [])}
    if sdk:
        sdk_libraries = (sdk / "lib64").resolve()
        runtimes["sgx-sim"] = linked_libraries(bundle / "bin/bench-sgx-sim", [str(sdk_libraries)])
        outside_sdk = [folder for folder in search if Path(folder).resolve() != sdk_libraries]
        try:
            runtimes["sgx"] = hardware_libraries(bundle / "bin/bench-sgx", outside_sdk)
        except MissingLibrary as cause:
            print(f"note: no sgx runtime: {cause}; install libsgx-urts and build again", file=sys.stderr)
    return runtimes


def add_program(name: str, bundle: Path) -> None:
    """With its libraries, so that host and guest run the same code. Left out if it is not installed."""
    program = shutil.which(name)
    if not program:
        print(f"note: no {name} in the bundle; install it and build again", file=sys.stderr)
        return
    folder = bundle / "programs" / name
    folder.mkdir(parents=True)
    for file_name, path in {name: Path(program), **linked_libraries(Path(program), [])}.items():
        shutil.copyfile(path, folder / file_name)


def add_openssl(bundle: Path) -> None:
    """Apart from lib/, which every trial needs."""
    for module in bundle.glob("openssl/cipher.so"):
        for name, path in linked_libraries(module, []).items():
            if not (bundle / "lib" / name).exists():
                shutil.copyfile(path, module.with_name(name))


def sdk_version(sdk: Path) -> str:
    banner = subprocess.check_output(
        [sdk / "bin/x64/sgx_sign", "-version"], stderr=subprocess.STDOUT, text=True
    )
    version = re.search(r"\d+(\.\d+)+", banner)
    return version[0] if version else banner.strip()


def make_world_readable(bundle: Path) -> None:
    for path in [bundle, *bundle.rglob("*")]:
        path.chmod(0o644 if path.name == "bundle.json" else 0o755)


def finish(bundle: Path, sdk: Path | None, compiler: str, cflags: str) -> None:
    runtimes = libraries_by_runtime(bundle, sdk)
    (bundle / "lib").mkdir()
    for libraries in [{LOADER.name: LOADER}, *runtimes.values()]:
        for name, path in libraries.items():
            shutil.copyfile(path, bundle / "lib" / name)
    add_openssl(bundle)
    add_program("sysbench", bundle)
    files = sorted(path for path in bundle.rglob("*") if path.is_file())
    manifest = {
        "runtimes": list(runtimes),
        "sdk_version": sdk_version(sdk) if sdk else None,
        "compiler": compiler,
        "cflags": cflags,
        "files": {str(p.relative_to(bundle)): hashlib.sha256(p.read_bytes()).hexdigest() for p in files},
    }
    (bundle / "bundle.json").write_text(json.dumps(manifest, indent=2) + "\n")
    make_world_readable(bundle)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--sdk", default="")
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--cflags", required=True)
    given = parser.parse_args()
    try:
        finish(given.bundle.resolve(), Path(given.sdk) if given.sdk else None, given.compiler, given.cflags)
    except MissingLibrary as cause:
        sys.exit(f"error: {cause}\nfix: install it, or check that SGX_SDK names a complete SDK")
