# Figure 6 of Tsai et al., "Graphene-SGX: A Practical Library OS for Unmodified Applications on SGX"
# (USENIX ATC 2017).
#
# R's tasks and GCC's files are our own, and curl downloads over loopback.
title: R, GCC and curl under Gramine
rounds: 6
seed: 1
baseline: {runtime: native}
workloads:
  - use: r
    with:
      runtime: &all [native, gramine-direct, gramine-sgx]
      task: [matrix, power, sort, cross-product, fft, eigenvalues, cholesky, inverse, hilbert, loops]
  - use: gcc
    with: {runtime: *all, lines: [5000, 50_000, 500_000]}
  - use: curl
    with: {runtime: *all, size: [1MiB, 10MiB, 100MiB, 1GiB]}
