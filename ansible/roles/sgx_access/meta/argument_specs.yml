---
argument_specs:
  main:
    short_description: Let workloads and QEMU use the SGX devices, with confinement left on
    options:
      sgx_access_user:
        type: str
        description: The account that workloads run as.
      sgx_access_qemu_user:
        type: str
        description: The account that libvirt runs QEMU as.
      sgx_access_guests:
        type: bool
        description: Whether the host runs guests, whose QEMU needs the devices too.
      sgx_access_commandline:
        type: bool
        description: Whether guests may get their EPC through QEMU's own options.
      sgx_access_qemu:
        type: str
        description: The path of a QEMU other than the distribution's.
