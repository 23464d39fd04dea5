# Part of `sgxlab selftest`, which explains it. The working set exceeds the guest's EPC, so pages must be evicted.
title: An explanation's steps, with its counts of calls, evictions and exits
rounds: 1
seed: 1
platforms:
  bare-metal: {}
  vm: {host: {paging: nested, thp: always}, guest: {vcpus: 1, memory: 1GiB, epc: 32MiB}}
workloads:
  - {use: random-access, samples: 10, warmup: 1, timeout: 5min, with: {runtime: sgx, size: 48MiB}}
