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
