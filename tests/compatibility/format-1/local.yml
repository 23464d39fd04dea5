title: A run of format 1
rounds: 3
seed: 1
baseline: first
platforms: {first: {}, second: {}}
workloads:
  - use: ecall
    with: {runtime: native, buffer: in, size: [64B, 2KiB]}
    samples: 50
    warmup: 10
  # Fails once for each time that someone creates the file $FAIL_ONCE.
  - name: count
    command: if rm "$FAIL_ONCE" 2> /dev/null; then exit 3; fi; seq {{ lines }} | wc -c
    with: {lines: 1000}
    samples: 2
    metrics:
      output: {pattern: '(\d+)', unit: B, better: lower}
