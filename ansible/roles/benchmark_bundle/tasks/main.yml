---
- name: Install the compiler
  ansible.builtin.include_role:
    name: system_packages
  vars:
    system_packages_names: "{{ benchmark_bundle_packages }}"

- name: Look for Intel's SDK
  ansible.builtin.stat:
    path: "{{ benchmark_bundle_sdk }}/bin/x64/sgx_sign"
  register: benchmark_bundle_signer

- name: Copy the benchmarks' source
  ansible.builtin.copy:
    src: "{{ benchmark_bundle_source }}"
    dest: "{{ benchmark_bundle_folder }}/"
    owner: root
    group: root
    mode: "0644"
    directory_mode: "0755"

- name: Build the bundle
  ansible.builtin.shell:
    cmd: >-
      umask 022 && cd {{ benchmark_bundle_folder | quote }} && tar -xf bench.tar --no-same-owner &&
      make -j "$(nproc)" -C bench bundle OUT="$PWD"
      SGX_SDK={{ benchmark_bundle_sdk | quote if benchmark_bundle_signer.stat.exists else '' }}
    creates: "{{ benchmark_bundle_folder }}/bundle/bundle.json"
