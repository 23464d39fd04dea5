# Figure 8 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# Each thread makes the paper's 100 million accesses over the 10 rounds. The paper does not give its buffer's
# size. The host's `epc` is that of the paper's Xeon E3, so that a larger EPC pages too.
title: Evicting a page from the EPC, with 1 to 4 threads
rounds: 10
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, thp: always, epc: 94MiB, epc_reserve: 1MiB}
platforms:
  bare-metal: {}
  vm:
    host: {paging: nested}
    guest: {vcpus: 8, memory: 8GiB, epc: max}
workloads:
  - use: epc-paging
    samples: 1000
    with: {runtime: sgx, size: 256MiB, threads: [1, 2, 3, 4]}
