# Part of `sgxlab selftest`, in place of the parts with guests on a host that has no KVM to offer.
title: Calls, workers, the life cycle and encryption, on the host alone
rounds: 1
seed: 1
workloads:
  - use: ecall
    samples: 100
    warmup: 10
    timeout: 5min
    with: {runtime: sgx, buffer: inout, mechanism: [regular, switchless, hot]}
  - use: ocall
    samples: 100
    warmup: 10
    timeout: 5min
    with: {runtime: sgx, buffer: inout, mechanism: [regular, switchless, hot]}
  - {use: random-access, samples: 10, warmup: 1, timeout: 5min, with: {runtime: sgx, size: 1MiB}}
  - {use: lifecycle, samples: 3, warmup: 0, timeout: 5min, with: {runtime: sgx, size: 40MiB}}
  - {use: aes-gcm, samples: 10, warmup: 1, timeout: 5min, with: {runtime: sgx, buffers: epc}}
