---
- name: Provision the hosts that run experiments
  hosts: all:!load_generators
  gather_facts: false
  become: true
  vars:
    sgxlab_inputs: "{{ sgxlab_image_command.stdout | from_json }}"
    benchmark_bundle_source: "{{ sgxlab_inputs.bench_archive }}"
    benchmark_bundle_version: "{{ sgxlab_inputs.source_version }}"
    guest_image_source: "{{ sgxlab_inputs.image_folder }}"
    guest_image_sha256: "{{ sgxlab_inputs.image_sha256 }}"
    has_sgx: "{{ sgxlab_has_sgx | default(false) | bool }}"
    has_guests: "{{ sgxlab_has_guests | default(true) | bool }}"
    wants_vagrant: "{{ has_guests and sgxlab_vagrant | default(false) | bool }}"
    wants_forks: "{{ sgxlab_forks_packages | default([]) | length > 0 }}"
    wants_gramine: "{{ sgxlab_install_gramine | default(sgxlab_gramine_files | default([]) | length > 0) | bool }}"
    own_qemu: "{{ sgxlab_qemu | default('') if has_guests else '' }}"
    # Today's releases cannot launch enclaves on the CPUs and drivers that the forks are for.
    wants_sdk: "{{ sgxlab_install_sdk | default(sgxlab_sdk_file is defined or (has_sgx and not wants_forks)) | bool }}"
    wants_runtime: "{{ sgxlab_runtime_file is defined or (has_sgx and not wants_forks) }}"
    benchmark_bundle_sdk: "{{ '/opt/sgxlab/sgxsdk' if wants_sdk else sgxlab_sdk_folder | default('/opt/intel/sgxsdk') }}"
    benchmark_bundle_needs_hardware: "{{ has_sgx and wants_sdk }}"
  roles:
    - idle_host
    - role: kvm_host
      when: has_guests
    - role: guest_network
      when: has_guests
    - benchmark_user
  tasks:
    - name: Create sgxlab's folders
      ansible.builtin.file:
        path: "{{ item }}"
        state: directory
        owner: root
        group: root
        mode: "0755"
      loop:
        - /etc/sgxlab
        - /var/lib/sgxlab

    - name: Install the lab's own SGX stack
      ansible.builtin.include_role:
        name: sgx_forks
      vars:
        sgx_forks_qemu: "{{ own_qemu }}"
      when: wants_forks or own_qemu | length > 0 or sgxlab_forks_kernel is defined or sgxlab_forks_driver is defined

    - name: Open the SGX devices
      ansible.builtin.include_role:
        name: sgx_access
      vars:
        sgx_access_guests: "{{ has_guests }}"
        sgx_access_commandline: "{{ wants_vagrant or own_qemu | length > 0 }}"
        sgx_access_qemu: "{{ own_qemu }}"
      when: has_sgx or wants_vagrant or wants_forks or own_qemu | length > 0

    - name: Install Intel's SDK and runtime
      ansible.builtin.include_role:
        name: intel_sgx
      vars:
        intel_sgx_with_runtime: "{{ wants_runtime }}"
      when: wants_sdk

    - name: Install Gramine
      ansible.builtin.include_role:
        name: gramine
      when: wants_gramine

    - name: Install Vagrant
      ansible.builtin.include_role:
        name: vagrant_host
      when: wants_vagrant

    - name: Build the benchmarks
      ansible.builtin.import_role:
        name: benchmark_bundle

    - name: Copy the guest image
      ansible.builtin.import_role:
        name: guest_image
      when: has_guests

    # Last, so that the runner never takes a half-provisioned host for a ready one.
    - name: Record what the host was provisioned with
      ansible.builtin.copy:
        dest: /etc/sgxlab/host.json
        content: "{{ record | combine(for_guests if has_guests else {}, qemu, gramine_record | default({})) | to_nice_json }}\n"
        mode: "0644"
      vars:
        record:
          user: "{{ benchmark_user_name }}"
          bundle: "{{ benchmark_bundle_folder }}/bundle"
          source_version: "{{ sgxlab_inputs.source_version }}"
          roles_version: "{{ sgxlab_inputs.roles_version }}"
        qemu: "{{ {'qemu': own_qemu} if own_qemu else {} }}"
        for_guests:
          network: "{{ guest_network_name }}"
          image: "{{ guest_image_folder }}"
          image_base: "{{ sgxlab_inputs.image_base | default('debian-13') }}"
          image_sha256: "{{ sgxlab_inputs.image_sha256 }}"
          image_version: "{{ sgxlab_inputs.image_version }}"
