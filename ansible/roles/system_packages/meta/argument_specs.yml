---
argument_specs:
  main:
    short_description: Install the packages that are missing
    options:
      system_packages_names:
        type: list
        elements: str
        required: true
        description: Debian package names.
      system_packages_dormant:
        type: bool
        description: Whether to keep their services from starting, now and at the next boot.
      system_packages_record:
        type: path
        description: The file in which they are noted for teardown.
  dormant:
    short_description: Run apt-get install so that no service starts, stops or is left enabled
    options:
      system_packages_arguments:
        type: list
        elements: str
        required: true
        description: Package names, paths of packages on the host, and options.
