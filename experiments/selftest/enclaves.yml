# Part of `sgxlab selftest`.
title: Enclaves on the host, and in a guest under both paging modes
rounds: 1
seed: 1
platforms:
  bare-metal: {}
  vm: {host: {paging: [nested, shadow]}, guest: {vcpus: 1, memory: 1GiB, epc: 32MiB}}
workloads:
  - {use: ecall, samples: 1000, warmup: 100, timeout: 5min, with: {runtime: sgx, buffer: inout}}
  - {use: ocall, samples: 1000, warmup: 100, timeout: 5min, with: {runtime: sgx, buffer: inout}}
  - {use: random-access, samples: 10, warmup: 1, timeout: 5min, with: {runtime: sgx, size: 1MiB}}
