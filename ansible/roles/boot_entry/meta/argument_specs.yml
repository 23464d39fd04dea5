---
argument_specs:
  main:
    short_description: Boot a GRUB menu entry once, leaving the host's default as it is
    options:
      boot_entry_menu:
        type: str
        description: The controller's file of menu entries to add. It is copied, never read as a template.
      boot_entry_next:
        type: str
        description: The id of the entry to reboot into.
      boot_entry_remove:
        type: bool
        description: Whether to remove the added entries at the end.
      boot_entry_timeout:
        type: int
        description: Seconds to wait for the host to come back.
  inspect:
    short_description: Register how the host boots, as JSON, in boot_entry_inspection
    options: {}
