---
sgx_access_udev_rules: /etc/udev/rules.d/60-sgxlab.rules
sgx_access_exec_unit: sgxlab-dev-exec.service

sgx_access_abstraction: /etc/apparmor.d/abstractions/libvirt-qemu
sgx_access_drop_in: /etc/apparmor.d/abstractions/libvirt-qemu.d/sgxlab
sgx_access_local_rules: /etc/apparmor.d/local/abstractions/libvirt-qemu
sgx_access_daemon_profile: /etc/apparmor.d/usr.sbin.libvirtd
sgx_access_daemon_rules: /etc/apparmor.d/local/usr.sbin.libvirtd
sgx_access_marker: "# {mark} sgxlab"

# /dev/sgx_virt is the 2019 fork's name for /dev/sgx_vepc.
sgx_access_guest_devices: "{{ ['/dev/sgx_vepc', '/dev/sgx_provision'] + (['/dev/sgx_virt'] if sgx_access_qemu else []) }}"

# Setting cgroup_device_acl replaces libvirt's own list, so this repeats it.
sgx_access_default_devices:
  - /dev/null
  - /dev/full
  - /dev/zero
  - /dev/random
  - /dev/urandom
  - /dev/ptmx
  - /dev/kvm
  - /dev/userfaultfd
