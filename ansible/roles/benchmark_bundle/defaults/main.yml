---
# The practice host's image installs this list too.
benchmark_bundle_packages:
  - gcc
  - libc6-dev
  - libssl-dev
  - make
  - sysbench

# Where Intel's SDK lies. Without it the bundle holds only the `native` runtime.
benchmark_bundle_sdk: /opt/intel/sgxsdk

# Where Intel's SGX-SSL lies, if the lab has installed it.
benchmark_bundle_sgx_ssl: "{{ sgxlab_sgx_ssl_folder | default('/opt/intel/sgxssl') }}"

# Whether a bundle without the `sgx` runtime is an error.
benchmark_bundle_needs_hardware: false
