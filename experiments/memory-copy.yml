# Table II of Zhao et al., "On the Performance of Intel SGX" (2016).
#
# The paper does not give its buffer's size. The larger one here exceeds a client CPU's cache, and two fit its EPC.
title: memcpy outside, across and inside the enclave's edge
rounds: 10
seed: 1
baseline: {place: outside}
workloads:
  - use: memory
    with: {runtime: sgx, operation: copy, place: [outside, across, inside], size: [64KiB, 16MiB]}
