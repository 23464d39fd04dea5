---
argument_specs:
  main:
    short_description: Create the unprivileged account that workloads run as
    options:
      benchmark_user_name:
        type: str
        description: The account's name.
