"""Builds the benchmark bundle in the user's cache, for a host that was never provisioned."""

from __future__ import annotations

import hashlib
import os
import tempfile
from pathlib import Path

from . import places
from .durable import read_json
from .failures import Failure
from .model import Json
from .tools import run

_DEFAULT_SDK = Path("/opt/intel/sgxsdk")


def find_sdk() -> Path | None:
    named = os.environ.get("SGX_SDK")
    sdk = Path(named) if named else _DEFAULT_SDK
    if (sdk / "include/sgx.h").is_file():
        return sdk
    if named:
        raise Failure(f"SGX_SDK is {named}, which does not hold Intel's SDK", "correct or unset SGX_SDK")
    return None


def private_bundle(source_version: str) -> Path:
    sdk = find_sdk()
    # The signing tool's time changes when another SDK is installed in the same place.
    sdk_identity = f"{sdk} {(sdk / 'bin/x64/sgx_sign').stat().st_mtime_ns}" if sdk else ""
    runtime = sorted(map(str, Path("/usr/lib/x86_64-linux-gnu").glob("libsgx_urts.so.*")))
    identity = hashlib.sha256(f"{sdk_identity} {runtime}".encode()).hexdigest()[:8]
    return places.private_bundles() / f"{source_version}-{identity}"


def describe(bundle: Path) -> Json | None:
    manifest = read_json(bundle / "bundle.json")
    return {**manifest, "path": str(bundle)} if manifest else None


def build(source_archive: Path, source_version: str) -> Json | None:
    bundle, sdk = private_bundle(source_version), find_sdk()
    bundle.parent.mkdir(parents=True, exist_ok=True)
    # make cannot handle spaces in paths, which the user's cache may have.
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory(dir=bundle.parent) as staging:
        run("tar", "-xf", str(source_archive), "-C", scratch, "--no-same-owner")
        try:
            run(
                "make",
                "-j2",
                "-C",
                f"{scratch}/bench",
                "bundle",
                f"OUT={scratch}/out",
                f"SGX_SDK={sdk or ''}",
            )
        except Failure as failure:
            raise Failure(
                f"cannot build the benchmarks: {failure.cause}", "they need make, gcc and libc6-dev"
            ) from None
        run("cp", "-a", f"{scratch}/out/bundle", staging)
        if not bundle.exists():
            Path(staging, "bundle").rename(bundle)
    return describe(bundle)
