"""What lets enclaves run but spoils or hides a measurement."""

import pytest
from support.sgx_trees import LOG

CPUS = "/sys/devices/system/cpu"


@pytest.mark.parametrize(
    "line",
    [
        "ELDU returned 1073741837 (0x4000000d)",
        "EWB returned 11 (0xb)",
        "EREMOVE returned 14 (0xe) and an EPC page was leaked. SGX may become unusable.",
        "WARNING: CPU: 3 PID: 812 at arch/x86/kernel/cpu/sgx/encl.c:81 __sgx_encl_eldu+0x3cf/0x400",
    ],
)
def test_sgx_errors_already_in_the_log_are_quoted(diagnose, line):
    verdict = diagnose({LOG: f"[ 9112.3] {line}"})["kernel-log"]
    assert (verdict.status, line in verdict.detail) == ("warn", True)


def test_harmless_lines_are_not_sgx_errors(diagnose):
    log = (
        "sgx: [Firmware Bug]: Unable to map EPC section to online node. Fallback to the NUMA node 0.\n"
        "initcall sgx_init+0x0/0x3a0 returned 0 after 812 usecs\n"
        "usb 1-1: EDID returned -5"
    )
    assert diagnose({LOG: log})["kernel-log"].status == "ok"


@pytest.mark.parametrize(
    "changes",
    [
        {"/proc/kallsyms": "0000000000000000 t sgx_encl_eldu\n0000000000000000 t __sgx_encl_ewb"},
        {"/sys/kernel/security/lockdown": "none integrity [confidentiality]"},
        {"/sys/bus/event_source/devices/cpu/type": "4"},
    ],
)
def test_a_probe_that_cannot_attach_is_kept_apart_from_no_evictions(diagnose, changes):
    verdict = diagnose(changes)["eviction-probes"]
    assert (verdict.status, "cannot attach" in verdict.detail) == ("warn", True)
    assert "until the working set exceeds the EPC" in diagnose()["eviction-probes"].detail


@pytest.mark.parametrize(("level", "status"), [("-1", "ok"), ("2", "ok"), ("3", "warn"), ("4", "warn")])
def test_perf_access_is_reported_with_the_opt_in_that_enclaves_need(diagnose, level, status):
    verdict = diagnose({"/proc/sys/kernel/perf_event_paranoid": level})["perf"]
    assert (verdict.status, "SGX_DBG_OPTIN" in verdict.detail) == (status, True)


def test_each_source_of_noise_is_a_warning_for_any_measurement(diagnose):
    noisy = diagnose(
        {
            "/proc/loadavg": "7.51 3.20 1.10 9/412 9001",
            f"{CPUS}/cpufreq/policy0/scaling_governor": "performance",
            f"{CPUS}/cpufreq/policy1/scaling_governor": "powersave",
            f"{CPUS}/intel_pstate/no_turbo": "0",
            f"{CPUS}/smt/active": "1",
            "/sys/devices/system/clocksource/clocksource0/current_clocksource": "hpet",
        }
    )
    assert noisy.with_status("warn") == ["load", "governor", "turbo", "smt", "clock"]
    assert noisy["turbo"].needed_for == {"timing"}


@pytest.mark.parametrize("file", [{f"{CPUS}/intel_pstate/no_turbo": "1"}, {f"{CPUS}/cpufreq/boost": "0"}])
def test_turbo_off_is_read_from_either_drivers_file(diagnose, file):
    assert diagnose(file)["turbo"].status == "ok"
