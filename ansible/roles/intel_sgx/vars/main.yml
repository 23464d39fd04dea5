---
intel_sgx_system: >-
  {{ ansible_facts.distribution }} {{
     ansible_facts['distribution_version' if ansible_facts.distribution == 'Ubuntu' else 'distribution_major_version'] }}

# The installer runs make and objdump.
intel_sgx_packages: [binutils, make]
intel_sgx_runtime_packages: [libsgx-enclave-common, libsgx-urts]

intel_sgx_parts:
  sdk:
    name: sgx_linux_x64_sdk_{{ intel_sgx_release.sdk | default('') }}.bin
    file: "{{ intel_sgx_sdk_file }}"
    sha256: "{{ intel_sgx_sdk_sha256 | lower }}"
    record: "{{ intel_sgx_prefix }}/sgxsdk/installed-from"
  runtime:
    name: sgx_debian_local_repo.tgz
    file: "{{ intel_sgx_runtime_file }}"
    sha256: "{{ intel_sgx_runtime_sha256 | lower }}"
    record: "{{ intel_sgx_prefix }}/runtime-installed-from"

# The rest is about the part in hand, which intel_sgx_kind names.
intel_sgx_part: "{{ intel_sgx_parts[intel_sgx_kind] }}"
intel_sgx_release_url: "{{ intel_sgx_url | regex_replace('/+$', '') }}/sgx-dcap/{{ intel_sgx_release.dcap }}/linux"
intel_sgx_checksums_url: "{{ intel_sgx_release_url }}/SHA256SUM_dcap_{{ intel_sgx_release.dcap }}.cfg"
intel_sgx_path: distro/{{ intel_sgx_release.folder }}/{{ intel_sgx_part.name }}
intel_sgx_origin: "{{ 'local' if intel_sgx_part.file else intel_sgx_release.dcap ~ '/' ~ intel_sgx_path }}"
intel_sgx_known_sha256: "{{ intel_sgx_local.stat.checksum if intel_sgx_part.file else intel_sgx_part.sha256 }}"
intel_sgx_current: >-
  {{ intel_sgx_record.stdout.startswith(intel_sgx_origin ~ ' ' ~ intel_sgx_known_sha256) }}
intel_sgx_published: >-
  {{ intel_sgx_checksums.content | default('')
     | regex_findall('(?im)^([0-9a-f]{64})\s+\*?(?:\./)?' ~ intel_sgx_path | regex_escape ~ '\s*$') }}
intel_sgx_sha256: "{{ intel_sgx_known_sha256 or intel_sgx_published[0] | lower }}"
intel_sgx_offline_advice: >-
  Without internet, fetch the file elsewhere and name it in sgxlab_{{ intel_sgx_kind }}_file.
