# Figures 9 and 10 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# The paper's 10,000 enclaves of each size, over the 10 rounds, take days; lower `samples` for a first look.
# The host's `epc` is the paper's, because the figures show where each side begins to page.
title: Creating and destroying an enclave with a static array
rounds: 10
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, smt: off, thp: always, epc: 94MiB}
platforms:
  bare-metal: {}
  nested:
    host: {paging: nested}
    guest: &vm {vcpus: 2, memory: 6GiB, epc: 32MiB}
  shadow:
    host: {paging: shadow}
    guest: *vm
workloads:
  - use: lifecycle
    samples: 1000
    with:
      runtime: sgx
      build: O0
      size: [0, 10MiB, 20MiB, 40MiB, 60MiB, 80MiB, 100MiB, 120MiB, 140MiB, 160MiB]
