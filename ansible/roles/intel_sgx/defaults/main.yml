---
# Intel's download site, or a mirror with the same folders. Only the controller connects to it.
intel_sgx_url: "{{ sgxlab_intel_url | default('https://download.01.org/intel-sgx') }}"

# The folder of a release holds the SDK, the runtime and their checksums. The last one known for Debian 12 is older.
intel_sgx_releases:
  Debian 12: {dcap: "1.24", sdk: 2.27.100.1, folder: Debian12}
  Debian 13: {dcap: 1.27.1, sdk: 2.30.101.1, folder: Debian13}
  Ubuntu 24.04: {dcap: 1.27.1, sdk: 2.30.101.1, folder: ubuntu24.04-server}
intel_sgx_release: "{{ sgxlab_intel_release | default(intel_sgx_releases[intel_sgx_system] | default({})) }}"

# Files on the controller to use instead of downloads: the SDK's installer, and sgx_debian_local_repo.tgz.
intel_sgx_sdk_file: "{{ sgxlab_sdk_file | default('') }}"
intel_sgx_runtime_file: "{{ sgxlab_runtime_file | default('') }}"

# Without these, a download must match Intel's list of checksums, and a local file is taken as it is.
intel_sgx_sdk_sha256: "{{ sgxlab_sdk_sha256 | default('') }}"
intel_sgx_runtime_sha256: "{{ sgxlab_runtime_sha256 | default('') }}"

# The simulator needs only the SDK.
intel_sgx_with_runtime: true

# The SDK goes into sgxsdk below this. Intel's usual /opt/intel is left to other people.
intel_sgx_prefix: /opt/sgxlab
