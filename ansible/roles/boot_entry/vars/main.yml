---
boot_entry_file: /boot/grub/sgxlab.cfg
boot_entry_environment: /boot/grub/grubenv
# GRUB reads this after its generated menu, so that menu and its default need not be generated again.
boot_entry_custom: /boot/grub/custom.cfg
boot_entry_include: if [ -f ${prefix}/sgxlab.cfg ]; then source ${prefix}/sgxlab.cfg; fi
