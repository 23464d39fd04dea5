---
# The disk that the guest boots from. Empty keeps the bootloader that the image came with.
guest_system_disk: /dev/vda
