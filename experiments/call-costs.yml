# Figure 2 of Zhao et al., "On the Performance of Intel SGX" (2016).
#
# The paper ran on Windows, and averaged loops of 2,000 to 4,000 calls.
title: A function call, a system call, an ecall and an ocall
rounds: 10
seed: 1
workloads:
  - {use: function-call, samples: 100, warmup: 10, with: {batch: 4000}}
  - {use: system-call, samples: 100, warmup: 10, with: {batch: 4000}}
  - {use: ecall, samples: 100, warmup: 10, with: {runtime: sgx, batch: 4000}}
  - {use: ocall, samples: 100, warmup: 10, with: {runtime: sgx, batch: 4000}}
