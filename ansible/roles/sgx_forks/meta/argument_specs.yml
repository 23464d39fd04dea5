---
argument_specs:
  main:
    short_description: Install the lab's own builds of the 2019 SGX forks, or of the driver for older CPUs
    options:
      sgx_forks_packages:
        type: list
        elements: path
        description: Debian packages on the controller.
      sgx_forks_kernel:
        type: str
        description: The kernel release to run.
      sgx_forks_driver:
        type: str
        description: The kernel module to load.
      sgx_forks_qemu:
        type: str
        description: The path of QEMU on the host.
      sgx_forks_allow_reboot:
        type: bool
        description: Whether the host may reboot into that kernel.
