---
argument_specs:
  main:
    short_description: Build the benchmarks that the host and its guests both run
    options:
      benchmark_bundle_source:
        type: path
        required: true
        description: The controller's archive of bench/, named bench.tar.
      benchmark_bundle_version:
        type: str
        required: true
        description: The hash of that source.
      benchmark_bundle_sdk:
        type: path
        description: Where Intel's SDK lies on the host.
      benchmark_bundle_sgx_ssl:
        type: path
        description: Where Intel's SGX-SSL lies on the host, if anywhere.
      benchmark_bundle_packages:
        type: list
        elements: str
        description: The packages that the build needs.
      benchmark_bundle_needs_hardware:
        type: bool
        description: Whether the bundle must be able to run enclaves on hardware.
