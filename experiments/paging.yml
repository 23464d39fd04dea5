# Figures 3 and 5 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# Each trial times 100,000 calls after 10,000 of warm-up, as in the paper. The cold empty call takes
# 2,000 after 200, because each needs a sweep of the whole cache; `samples` and `warmup` override both.
title: Enclave calls under nested and shadow paging
rounds: 10
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, smt: off}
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
