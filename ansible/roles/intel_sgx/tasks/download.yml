---
- name: Download on the controller
  delegate_to: localhost
  connection: local
  vars:
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Fetch Intel's checksums
      ansible.builtin.uri:
        url: "{{ intel_sgx_checksums_url }}"
        return_content: true
      register: intel_sgx_checksums
      failed_when: false
      when: not intel_sgx_part.sha256

    - name: Refuse a file that cannot be verified
      ansible.builtin.fail:
        msg: >-
          {{ intel_sgx_checksums_url }} gave no checksum for {{ intel_sgx_path }} ({{ intel_sgx_checksums.msg }}).
          Pin one in sgxlab_{{ intel_sgx_kind }}_sha256, or check sgxlab_intel_url. {{ intel_sgx_offline_advice }}
      when: not intel_sgx_part.sha256 and not intel_sgx_published

    - name: Make a folder for the download
      ansible.builtin.tempfile:
        state: directory
        prefix: sgxlab-
      register: intel_sgx_downloads

    - name: Download and verify the file
      ansible.builtin.get_url:
        url: "{{ intel_sgx_release_url }}/{{ intel_sgx_path }}"
        dest: "{{ intel_sgx_downloads.path }}/{{ intel_sgx_part.name }}"
        checksum: sha256:{{ intel_sgx_sha256 }}
        timeout: 60
        mode: "0600"
      register: intel_sgx_download
      failed_when: false

    - name: Refuse a download that failed or differs
      ansible.builtin.fail:
        msg: >-
          {{ intel_sgx_release_url }}/{{ intel_sgx_path }} was not installed
          ({{ intel_sgx_download.response | default(intel_sgx_download.msg) }}).
          Check sgxlab_intel_url and try again. {{ intel_sgx_offline_advice }}
      when: intel_sgx_download.size is not defined or intel_sgx_download.msg is not match('OK')
