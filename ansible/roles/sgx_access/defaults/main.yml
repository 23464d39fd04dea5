---
# The account that workloads run as, and the one that Debian and Ubuntu run QEMU as.
sgx_access_user: "{{ benchmark_user_name | default('sgxlab') }}"
sgx_access_qemu_user: libvirt-qemu

# False on a host without KVM, which has neither QEMU's account nor libvirt.
sgx_access_guests: true

# For guests that get their EPC through <qemu:commandline>, where libvirt opens nothing by itself.
sgx_access_commandline: false

# A QEMU other than the distribution's, which AppArmor must let libvirt run.
sgx_access_qemu: ""
