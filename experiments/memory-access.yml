# Figure 7 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# The paper timed one pass in each ecall and subtracted the empty ecall's median: `single-pass` and `ecall`
# are those two. `memory` makes many passes in each ecall, and needs no subtraction.
title: Reading and writing 2 KiB outside, across and inside the enclave's edge
rounds: 10
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, smt: off, thp: always}
platforms:
  bare-metal: {}
  nested:
    host: {paging: nested}
    guest: &vm {vcpus: 2, memory: 6GiB, epc: 32MiB}
  shadow:
    host: {paging: shadow}
    guest: *vm
workloads:
  - use: memory
    with: &passes {runtime: sgx, operation: [read, write], place: [outside, across, inside], size: 2KiB}
  - use: memory
    name: single-pass
    samples: 100000
    warmup: 10000
    with: {<<: *passes, batch: 1}
  - use: ecall
    with: {runtime: sgx}
