"""Every built-in workload, one row each."""

from typing import Any

from sgxlab.errors import BadInput
from sgxlab.spec.experiment import Case
from sgxlab.workloads.calls import Call, PlainCall
from sgxlab.workloads.command import Command
from sgxlab.workloads.compiler import Gcc
from sgxlab.workloads.compression import Compression
from sgxlab.workloads.concurrent_clients import WebServer
from sgxlab.workloads.constant_rate import NginxTls
from sgxlab.workloads.context_switches import SysbenchThreads
from sgxlab.workloads.download import Curl
from sgxlab.workloads.enclave_start import EnclaveStart
from sgxlab.workloads.encryption import AesGcm
from sgxlab.workloads.epc_paging import EpcPaging
from sgxlab.workloads.family import BuiltIn, Family
from sgxlab.workloads.harness import Benchmark
from sgxlab.workloads.lifecycle import Lifecycle
from sgxlab.workloads.memory import FindMax, Malloc, Memory
from sgxlab.workloads.r_tasks import RTask
from sgxlab.workloads.random_access import RandomAccess
from sgxlab.workloads.shielded_calls import FileOpen, FileRead, Fork
from sgxlab.workloads.sysbench_database import SysbenchDatabase
from sgxlab.workloads.sysbench_files import SysbenchFiles
from sgxlab.workloads.sysbench_memory import SysbenchMemory

BUILT_IN: dict[str, BuiltIn] = {
    "timer": PlainCall("an empty timed region, which is the timer's own cost", batch=None),
    "function-call": PlainCall("one call of a function that only counts", batch=1000),
    "system-call": PlainCall("one getpid system call", batch=100),
    "ecall": Call("one call into the enclave and back"),
    "ocall": Call("one call out of the enclave and back"),
    "compression": Compression(),
    "memory": Memory(),
    "malloc": Malloc(),
    "find-max": FindMax(),
    "random-access": RandomAccess(),
    "lifecycle": Lifecycle(),
    "epc-paging": EpcPaging(),
    "aes-gcm": AesGcm(),
    "sysbench-threads": SysbenchThreads(),
    "nginx-tls": NginxTls(),
    "web-server": WebServer(),
    "gcc": Gcc(),
    "r": RTask(),
    "curl": Curl(),
    "file-open": FileOpen(),
    "file-read": FileRead(),
    "fork": Fork(),
    "enclave-start": EnclaveStart(),
    "sysbench-fileio": SysbenchFiles(),
    "sysbench-memory": SysbenchMemory(),
    "sysbench-oltp": SysbenchDatabase(),
}

_COMMAND = Command()


def family_of(case: Case) -> Family:
    if case.use is None:
        return _COMMAND
    if case.use not in BUILT_IN:
        raise BadInput(f"this version has no workload '{case.use}'", "use the version that started the run")
    return BUILT_IN[case.use]


def describe(name: str) -> dict[str, Any]:
    """As `sgxlab workloads --json` prints it."""
    workload = BUILT_IN[name]
    return {
        "name": name,
        "summary": workload.summary,
        "parameters": [
            {"name": factor.key, "description": factor.description, "default": factor.default}
            for factor in workload.parameters
        ],
        "metrics": [
            {"name": metric, "unit": about.unit, "better": about.better}
            for metric, about in workload.metrics.items()
        ],
        "needs": [
            *(
                ["sgx: SGX hardware and the SDK"]
                if isinstance(workload, Benchmark) and any(f.name == "runtime" for f in workload.parameters)
                else []
            ),
            *workload.needs,
        ],
    }
