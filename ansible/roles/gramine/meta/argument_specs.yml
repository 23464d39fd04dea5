---
argument_specs:
  main:
    short_description: Install Gramine from its makers' packages
    description: Sets the fact gramine_record to the entries for the host's record.
    options:
      gramine_version:
        type: str
        description: The release to take from the repository.
      gramine_url:
        type: str
        description: The makers' apt repository, or a mirror of it.
      gramine_intel_url:
        type: str
        description: Intel's apt repository, or a mirror of it.
      gramine_intel_suites:
        type: dict
        description: The suite of Intel's repository for each supported distribution's code name.
      gramine_files:
        type: list
        elements: path
        description: Debian packages on the controller, instead of the repositories.
      gramine_folder:
        type: path
        description: The folder for the records of what was installed.
