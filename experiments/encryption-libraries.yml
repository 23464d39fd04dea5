# Figures 4 (buffers `outside`) and 5 (`epc`) of Harnik et al., "Securing the Storage Data Path with SGX Enclaves" (2018).
#
# The SDK's library had no AES-NI then, and has now. The host's `epc` is the paper's; at 64 MiB, a message's two
# buffers exceed it.
title: AES-128-GCM with OpenSSL, the SDK's library and SGX-SSL
rounds: 30
seed: 1
baseline: {runtime: native}
host: {epc: 94MiB}
workloads:
  - use: aes-gcm
    with:
      runtime: [native, sgx]
      enclave_library: [sdk, sgx-ssl]
      buffers: [outside, epc]
      size: [16B, 256B, 4KiB, 16KiB, 64KiB, 256KiB, 1MiB, 4MiB, 8MiB, 16MiB, 32MiB, 64MiB]
