# Figures 6 to 8 of Harnik et al., "Securing the Storage Data Path with SGX Enclaves" (2018).
#
# The paper used another library with AES-NI, in one enclave, on 4 cores with 8 threads. Add `enclaves: each`
# for its other arrangement.
title: AES-128-GCM with 1 to 8 threads
rounds: 30
seed: 1
baseline: {runtime: native}
workloads:
  - use: aes-gcm
    with:
      runtime: [native, sgx]
      buffers: [outside, epc]
      threads: [1, 2, 3, 4, 6, 8]
      size: [4KiB, 64KiB, 256KiB, 512KiB, 1MiB, 2MiB, 4MiB]
