# Section 5.2 of Tsai et al., "Graphene-SGX: A Practical Library OS for Unmodified Applications on SGX"
# (USENIX ATC 2017).
#
# Only `gramine-sgx` has an enclave. The other two show what a start costs without one.
title: Starting Gramine in enclaves of rising size
rounds: 6
seed: 1
baseline: {runtime: native}
workloads:
  - use: enclave-start
    with:
      runtime: [native, gramine-direct, gramine-sgx]
      enclave_size: [256MiB, 512MiB, 1GiB, 2GiB]
