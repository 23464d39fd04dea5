# Figure 4 of Zhao et al., "On the Performance of Intel SGX" (2016).
title: malloc and free outside and inside the enclave
rounds: 10
seed: 1
baseline: {place: outside}
workloads:
  - use: malloc
    with: {runtime: sgx, place: [outside, inside], size: [8B, 16B, 32B, 64B, 128B, 256B, 1KiB, 4KiB, 64KiB]}
