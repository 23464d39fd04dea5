# How much EPC does a guest need? The same working sets meet a growing virtual EPC.
#
# The sizes fit a client CPU's 93.5 MiB. On a larger host, add to both lists.
title: The size of the virtual EPC
rounds: 6
seed: 1
baseline: {epc: 80MiB}
host: {governor: performance, turbo: off, smt: off, thp: always}
platforms:
  vm:
    host: {paging: nested}
    guest: {vcpus: 2, memory: 4GiB, epc: [16MiB, 32MiB, 48MiB, 64MiB, 80MiB]}
workloads:
  - use: epc-paging
    with: {runtime: sgx, size: &sizes [8MiB, 24MiB, 56MiB, 120MiB]}
  - use: find-max
    with: {runtime: sgx, variant: resident, size: *sizes}
