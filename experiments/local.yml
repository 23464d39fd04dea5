# Measures this machine as it is: no root, no guest, no host setting.
title: Small and huge pages, and a command of your own
rounds: 6
seed: 1
# Each ratio is against the row that differs only in these.
baseline: {pages: huge, level: 1}
workloads:
  # Huge pages need /sys/kernel/mm/transparent_hugepage/enabled at `always` or `madvise`.
  - use: random-access
    with: {size: [16MiB, 128MiB], pages: [small, huge]}
  - name: compress
    command: seq 200000 | gzip -c -{{ level }} | wc -c
    with: {level: [1, 9]}
    samples: 3
    metrics:
      output: {pattern: '(\d+)', unit: B, better: lower}
    timeout: 60s
