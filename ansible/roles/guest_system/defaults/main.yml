---
# The disk that the guest boots from.
guest_system_disk: /dev/vda
