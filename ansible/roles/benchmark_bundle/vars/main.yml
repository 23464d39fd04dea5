---
# Named after its inputs, so a bundle is never changed under a run that uses it.
benchmark_bundle_folder: >-
  /opt/sgxlab/bundles/{{ benchmark_bundle_version }}-{{ benchmark_bundle_signer.stat.checksum[:8] | default('no-sdk') }}
