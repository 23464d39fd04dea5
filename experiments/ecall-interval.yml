# Figure 3 of Zhao et al., "On the Performance of Intel SGX" (2016).
#
# The paper put an ecall into SPEC's bzip2 every 16,000 instructions or fewer. Here the interval is in bytes of
# text; the row without ecalls tells how many cycles a byte takes.
title: Compression with an ecall at shrinking intervals
rounds: 10
seed: 1
baseline: {interval: none}
workloads:
  - use: compression
    with: {runtime: sgx, interval: [none, 4KiB, 1KiB, 512B, 256B, 128B, 64B, 32B, 16B]}
