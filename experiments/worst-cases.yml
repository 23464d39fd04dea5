# Figure 14 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# The paper does not give its buffer's size.
title: The worst cases of nested paging and of shadow paging
rounds: 10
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
  - use: random-access
    with: {size: 1GiB, pages: small}
  - use: sysbench-threads
    with: {threads: 20}
