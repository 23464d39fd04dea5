---
gramine_intel_site: "{{ sgxlab_intel_url | default('https://download.01.org/intel-sgx') | regex_replace('/+$', '') }}"
gramine_suite: "{{ ansible_facts.distribution_release }}"
gramine_staging: "{{ gramine_folder }}/staging"

# The release is named apart from the package's version, whose end may differ between a host and its guests.
gramine_source: >-
  {{ {'gramine_files': dict(gramine_files | zip(gramine_hashed.results | map(attribute='stat.checksum'))) | to_json}
     if gramine_files else
     {'gramine_release': gramine_version,
      'gramine_url': gramine_url | regex_replace('/+$', ''),
      'gramine_intel_url': gramine_intel_url | regex_replace('/+$', '')} }}
gramine_origin: "{{ gramine_source | to_json(sort_keys=true) | hash('sha256') }}"
