# Part of `sgxlab selftest`.
title: Eviction probes, workers, the life cycle and encryption, on the host and in a guest
rounds: 1
seed: 1
host: {epc: 64MiB}
platforms:
  bare-metal: {}
  vm: {guest: {vcpus: 2, memory: 1GiB, epc: 32MiB}}
workloads:
  - {use: epc-paging, samples: 10, warmup: 1, timeout: 5min, with: {runtime: sgx, size: 2xEPC, threads: 2}}
  - {use: ecall, samples: 100, warmup: 10, timeout: 5min, with: {runtime: sgx, mechanism: [switchless, hot]}}
  - {use: ocall, samples: 100, warmup: 10, timeout: 5min, with: {runtime: sgx, mechanism: [switchless, hot]}}
  - {use: lifecycle, samples: 3, warmup: 0, timeout: 5min, with: {runtime: sgx, size: 40MiB}}
  - {use: aes-gcm, samples: 10, warmup: 1, timeout: 5min, with: {runtime: sgx, buffers: epc}}
