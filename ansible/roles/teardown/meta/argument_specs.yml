---
argument_specs:
  main:
    short_description: Remove what site.yml added to a host
    options:
      teardown_packages:
        type: bool
        description: Whether to remove the packages that site.yml and experiments had to install.
      teardown_discard_results:
        type: bool
        description: Whether to go on although the host has results that nobody collected.
      teardown_user:
        type: str
        description: The account that workloads ran as.
