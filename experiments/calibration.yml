# The paging selector's calibration, and Figure 15, of Dinh Ngoc et al., "Everything You Should Know About
# Intel SGX Performance on Virtualized Systems" (SIGMETRICS 2019).
#
# `sgxlab advise` runs these workloads with the host settings and the guest of the user's experiment.
title: What context switches and TLB misses cost under each paging mode
rounds: 6
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, smt: off, thp: always}
platforms:
  bare-metal: {}
  nested:
    host: {paging: nested}
    guest: &vm {vcpus: 2, memory: 6GiB}
  shadow:
    host: {paging: shadow}
    guest: *vm
workloads:
  # Counts cover the whole process, so the walk is long: some 50 loads for each line that set-up links.
  - use: random-access
    with: {size: 256MiB, pages: [small, huge]}
    samples: 50000
    counters: on
  - use: sysbench-threads
    with: {threads: 20}
    counters: on
