# Part of `sgxlab selftest`.
title: A smaller host EPC, shared by a guest and its neighbour on one NUMA node
rounds: 1
seed: 1
host: {epc: 64MiB, numa_node: 0}
platforms:
  bare-metal: {}
  vm: {guest: {vcpus: 1, memory: 1GiB, epc: max, neighbours: 1, neighbour_epc: 16MiB}}
workloads:
  - {use: ecall, samples: 1000, warmup: 100, timeout: 5min, with: {runtime: sgx}}
