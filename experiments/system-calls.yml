# Figure 7 of Tsai et al., "Graphene-SGX: A Practical Library OS for Unmodified Applications on SGX"
# (USENIX ATC 2017).
title: open, read and fork under Gramine
rounds: 6
seed: 1
baseline: {runtime: native}
workloads:
  - use: file-open
    with:
      runtime: &all [native, gramine-direct, gramine-sgx]
      size: [64KiB, 256KiB, 1MiB, 4MiB]
  - use: file-read
    with: {runtime: *all, size: [64B, 256B, 1KiB, 4KiB]}
  - use: fork
    with: {runtime: *all, size: [16MiB, 32MiB, 64MiB, 128MiB]}
