# Figure 3 of Harnik et al., "Securing the Storage Data Path with SGX Enclaves" (2018).
#
# The host's `epc` is the paper's, so that the largest arrays page on any host.
title: Finding the maximum of an array, in four variants
rounds: 30
seed: 1
baseline: {variant: outside}
host: {epc: 94MiB}
workloads:
  - use: find-max
    with:
      runtime: sgx
      variant: [outside, copied, resident, user_check]
      size: [16B, 256B, 4KiB, 16KiB, 64KiB, 256KiB, 1MiB, 4MiB, 8MiB, 16MiB, 64MiB, 128MiB, 256MiB]
