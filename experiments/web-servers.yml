# Figure 5 of Tsai et al., "Graphene-SGX: A Practical Library OS for Unmodified Applications on SGX"
# (USENIX ATC 2017).
#
# The paper's text gives neither its page's size nor its levels of concurrency. For its second machine, name a load
# generator in the inventory.
title: Web servers under Gramine, at rising concurrency
rounds: 6
seed: 1
baseline: {runtime: native}
workloads:
  - use: web-server
    with:
      runtime: [native, gramine-direct, gramine-sgx]
      server: [lighttpd, apache, nginx]
      concurrency: [1, 2, 4, 8, 16, 32, 64]
