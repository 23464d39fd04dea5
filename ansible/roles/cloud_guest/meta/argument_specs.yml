---
argument_specs:
  main:
    short_description: Make a cloud image boot quickly and quietly without a datasource
    options:
      cloud_guest_masked_units:
        type: list
        elements: str
        description: Units that never start again.
      cloud_guest_boot_files:
        type: path
        required: true
        description: The controller's folder for the image's kernel and initrd.
