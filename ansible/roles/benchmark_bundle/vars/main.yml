---
benchmark_bundle_has_sdk: "{{ benchmark_bundle_intel.stdout != 'no-sdk' }}"
benchmark_bundle_sdk_packages: [g++, openssl]

# Named after its inputs, so a bundle is never changed under a run that uses it.
benchmark_bundle_folder: /opt/sgxlab/bundles/{{ benchmark_bundle_version }}-{{ benchmark_bundle_intel.stdout }}
