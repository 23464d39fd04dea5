# Figure 13 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# All of nginx runs under Gramine, where the paper had only TLS in an enclave, through TaLoS. The rounds add up to its
# 5 minutes for each point. For its second machine and bridged guests, name a load generator in the inventory.
title: nginx with TLS in an enclave, at rising rates
rounds: 6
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
  - use: nginx-tls
    with:
      runtime: gramine-sgx
      size: [0, 1KiB, 4KiB, 8KiB]
      rate: [1000, 2000, 4000, 6000, 8000, 12000]
      duration: 50s
