---
# The controller's file of GRUB menu entries to add. Empty leaves the menu as it is.
boot_entry_menu: ""
# The id of the entry to boot once. Empty does not reboot.
boot_entry_next: ""
# Whether to take the added entries out of the menu at the end.
boot_entry_remove: false
# A large server can spend a quarter of an hour in its firmware.
boot_entry_timeout: 1800
