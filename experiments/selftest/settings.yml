# Part of `sgxlab selftest`. A control that the host lacks is listed, and is no failure.
title: The settings that only a physical host has
rounds: 1
seed: 1
host:
  smt: off
  paging: nested
  l1tf_flush: always
  governor: performance
  turbo: off
  cstates: off
  irq_affinity: 0
workloads:
  - {use: random-access, samples: 10, warmup: 1, with: {size: 1MiB}}
