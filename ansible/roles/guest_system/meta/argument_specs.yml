---
argument_specs:
  main:
    short_description: Turn a base disk into the guest image
    options:
      guest_system_disk:
        type: str
        description: The disk that the bootloader is written to, or empty to keep the image's own.
