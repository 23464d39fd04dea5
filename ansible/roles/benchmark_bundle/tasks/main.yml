---
# The bundle holds copies of the runtime's libraries, so they count as much as the SDK.
- name: Hash Intel's SDK, runtime and SGX-SSL
  ansible.builtin.shell:  # noqa: risky-shell-pipe (a host may have the SDK without the others)
    cmd: |
      cd {{ benchmark_bundle_sdk | quote }} && [ -x bin/x64/sgx_sign ] || { echo no-sdk; exit; }
      runtime=$(/sbin/ldconfig --print-cache | awk '/libsgx_(urts|enclave_common|launch|uae_service)/ {print $NF}')
      cat bin/x64/sgx_* lib64/libsgx_* $runtime {{ benchmark_bundle_sgx_ssl | quote }}/lib64/libsgx_* |
        sha256sum | cut -c 1-8
  environment:
    LC_ALL: C
  register: benchmark_bundle_intel
  check_mode: false
  changed_when: false

- name: Install the compiler
  ansible.builtin.include_role:
    name: system_packages
  vars:
    system_packages_names: >-
      {{ benchmark_bundle_packages + (benchmark_bundle_sdk_packages if benchmark_bundle_has_sdk else []) }}

- name: Copy the benchmarks' source
  ansible.builtin.copy:
    src: "{{ benchmark_bundle_source }}"
    dest: "{{ benchmark_bundle_folder }}/"
    owner: root
    group: root
    mode: "0644"
    directory_mode: "0755"

- name: Build the bundle
  vars:
    python: "{{ ansible_python_interpreter | default('python3') }}"
  ansible.builtin.command:
    argv:
      - "{{ 'python3' if python.startswith('auto') else python }}"
      - -I
      - "-"
      - "{{ benchmark_bundle_folder }}"
      - "{{ benchmark_user_name | default('sgxlab') }}"
      - "{{ benchmark_bundle_sdk if benchmark_bundle_has_sdk else '' }}"
      - "{{ benchmark_bundle_sgx_ssl }}"
    expand_argument_vars: false
    stdin: "{{ lookup('ansible.builtin.file', 'build.py') }}"
    creates: "{{ benchmark_bundle_folder }}/bundle/bundle.json"

- name: Verify that the bundle can run enclaves on hardware
  ansible.builtin.shell:
    cmd: |
      grep -q '"sgx"' {{ benchmark_bundle_folder | quote }}/bundle/bundle.json && exit
      echo "The benchmarks found no usable libsgx-urts. Remove that package and run site.yml again." >&2
      exit 1
  changed_when: false
  when: benchmark_bundle_needs_hardware | bool
