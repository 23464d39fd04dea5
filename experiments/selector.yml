# Table 1 of Dinh Ngoc et al., "Everything You Should Know About Intel SGX Performance on
# Virtualized Systems" (SIGMETRICS 2019).
#
# The paper gives the files, their 2 threads and the table's rows. The rest is our choice, and MariaDB stands in for
# MySQL. Each workload runs in both modes, so that the selector's prediction can be checked.
title: Six workloads for the paging selector
rounds: 6
seed: 1
baseline: shadow
host: {governor: performance, turbo: off, smt: off, thp: always}
platforms:
  nested:
    host: {paging: nested}
    guest: &vm {vcpus: 2, memory: 6GiB}
  shadow:
    host: {paging: shadow}
    guest: *vm
workloads:
  - name: file-mmap
    use: sysbench-fileio
    counters: on
    with: {access: mmap, files: 128, size: 16MiB, threads: 2}
  - name: file-io
    use: sysbench-fileio
    counters: on
    with: {access: calls, files: 128, size: 16MiB, threads: 2}
  - name: file-fsync
    use: sysbench-fileio
    counters: on
    with: {access: calls, fsync: 100, files: 128, size: 16MiB, threads: 2, events: 100_000}
  - name: random-reads
    use: sysbench-memory
    counters: on
    with: {operation: read, size: 1GiB}
  - name: oltp-read
    use: sysbench-oltp
    counters: on
    with: {rows: 10_000_000}
  - name: nginx-empty
    use: nginx-tls
    counters: on
    with: {size: 0, rate: 4000}
