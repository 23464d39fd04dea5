---
# The lab's own .deb files on the controller: kernel, QEMU, driver, SDK and runtime, in any combination.
sgx_forks_packages: "{{ sgxlab_forks_packages | default([]) }}"

# The release to run, as `uname -r` prints it. Empty keeps the running kernel.
sgx_forks_kernel: "{{ sgxlab_forks_kernel | default('') }}"

# The module to load, such as isgx on a CPU without flexible launch control.
sgx_forks_driver: "{{ sgxlab_forks_driver | default('') }}"

# Where those packages put QEMU. Empty keeps the distribution's.
sgx_forks_qemu: "{{ sgxlab_qemu | default('') }}"

sgx_forks_allow_reboot: "{{ sgxlab_allow_reboot | default(false) }}"
