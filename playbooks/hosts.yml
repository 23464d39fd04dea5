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
  roles:
    - kvm_host
    - guest_network
    - benchmark_user
    - benchmark_bundle
    - guest_image
  post_tasks:
    # Last, so that the runner never takes a half-provisioned host for a ready one.
    - name: Record what the host was provisioned with
      ansible.builtin.copy:
        dest: /etc/sgxlab/host.json
        content: "{{ record | to_nice_json }}\n"
        mode: "0644"
      vars:
        record:
          user: "{{ benchmark_user_name }}"
          network: "{{ guest_network_name }}"
          bundle: "{{ benchmark_bundle_folder }}/bundle"
          image: "{{ guest_image_folder }}"
          image_base: "{{ sgxlab_inputs.image_base | default('debian-13') }}"
          image_sha256: "{{ sgxlab_inputs.image_sha256 }}"
          image_version: "{{ sgxlab_inputs.image_version }}"
          source_version: "{{ sgxlab_inputs.source_version }}"
          roles_version: "{{ sgxlab_inputs.roles_version }}"
