# Figures 4 and 6 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# `paging`, with L1 flushed on entry to a guest where KVM finds that necessary. The paper also changed
# its kernel. A CPU that L1TF does not affect has no such flush, and is refused.
title: Enclave calls with the conditional L1TF flush
rounds: 10
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, smt: off, l1tf_flush: cond}
platforms:
  bare-metal:
    host: {thp: always}
  nested:
    host: {paging: nested, thp: always}
    guest: &vm {vcpus: 2, memory: 6GiB, epc: 32MiB}
  nested-no-thp:
    host: {paging: nested, thp: never}
    guest: *vm
  shadow:
    host: {paging: shadow, thp: always}
    guest: *vm
workloads:
  - use: ecall
    with: &calls {runtime: sgx, buffer: [none, in, out, inout], size: 2KiB, cache: [warm, cold]}
  - use: ocall
    with: *calls
