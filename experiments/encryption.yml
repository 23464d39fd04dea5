# Figures 11 (`sgx`) and 12 (`native`) of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# The paper used SGX-SSL. Where that is not installed, its trials are skipped and the SDK's library stands alone.
title: AES-128-GCM under nested and shadow paging
rounds: 15
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, smt: off, thp: always}
platforms:
  bare-metal: {}
  nested:
    host: {paging: nested}
    guest: &vm {vcpus: 2, memory: 6GiB, epc: 32MiB}
  shadow:
    host: {paging: shadow}
    guest: *vm
workloads:
  - use: aes-gcm
    with:
      runtime: sgx
      enclave_library: [sgx-ssl, sdk]
      size: &sizes [16B, 64B, 256B, 1KiB, 4KiB, 16KiB, 64KiB, 256KiB, 1MiB, 4MiB, 16MiB]
  - use: aes-gcm
    name: openssl
    with: {runtime: native, size: *sizes}
