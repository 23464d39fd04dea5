# Tables 9 to 20 and Figures 25 to 28 of Lusmägi's master's thesis on SGX edge calls (2019).
#
# The thesis kept 10 runs of 20,000 calls. Its vCPUs were not pinned, and its guest's hot calls were
# slow for no known reason, so pinning is a factor here. It subtracted the timer's cost; `timer` measures that.
title: Regular, switchless and hot calls on the host and in a guest
rounds: 10
seed: 1
baseline: bare-metal
host: {governor: performance, turbo: off, smt: on, epc_reserve: 1MiB}
platforms:
  bare-metal: {}
  vm:
    host: {paging: nested}
    guest: {vcpus: 8, memory: 8GiB, epc: 92MiB, pinning: [on, off]}
workloads:
  - use: ecall
    samples: 20000
    warmup: 2000
    # One call in each sample, because the figures are distributions.
    with: &calls {runtime: sgx, mechanism: [regular, switchless, hot], cache: [warm, flushed], batch: 1}
  - use: ocall
    samples: 20000
    warmup: 2000
    with: *calls
  - use: timer
    samples: 200000
