# Your own enclave, built with Intel's SDK. Run `make` in this folder first, on a machine that has the SDK and its runtime.
title: An enclave of your own, on the host and in a guest
platforms:
  bare-metal: {}
  vm: {host: {paging: [nested, shadow]}, guest: {epc: 32MiB}}
workloads:
  - name: sum-words
    files: [build]
    # Its own loader and libraries, so that host and guest run the same code and neither needs the SDK.
    command: build/lib/ld-linux-x86-64.so.2 --library-path build/lib build/app build/enclave.signed.so {{ words }}
    with: {words: [1, 256, 65536]}
    samples: 5
    metrics:
      call: {json: call_us, unit: us}
