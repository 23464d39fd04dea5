---
argument_specs:
  main:
    short_description: Install Intel's SGX SDK and runtime from Intel's binary releases
    options:
      intel_sgx_url:
        type: str
        description: Intel's download site, or a mirror of it.
      intel_sgx_releases:
        type: dict
        description: The release for each distribution.
      intel_sgx_sdk_file:
        type: str
        description: The SDK's installer on the controller, instead of a download.
      intel_sgx_runtime_file:
        type: str
        description: Intel's archive of Debian packages on the controller, instead of a download.
      intel_sgx_sdk_sha256:
        type: str
        description: The hash that the installer must have.
      intel_sgx_runtime_sha256:
        type: str
        description: The hash that the archive must have.
      intel_sgx_with_runtime:
        type: bool
        description: Whether to install the libraries that load enclaves on hardware.
      intel_sgx_prefix:
        type: path
        description: The folder that gets sgxsdk.
