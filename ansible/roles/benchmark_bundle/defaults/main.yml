---
# The practice host's image installs this list too.
benchmark_bundle_packages:
  - gcc
  - libc6-dev
  - make

# Where Intel's SDK lies. Without it the bundle holds only the `native` runtime.
benchmark_bundle_sdk: /opt/intel/sgxsdk

# Whether a bundle without the `sgx` runtime is an error.
benchmark_bundle_needs_hardware: false
