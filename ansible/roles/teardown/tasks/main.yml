---
- name: Look for what teardown would harm
  ansible.builtin.script:
    cmd: obstacles.sh {{ 'discard' if teardown_discard_results | bool else 'keep' }}-results
    executable: sh
  register: teardown_obstacles
  check_mode: false
  changed_when: false

- name: Refuse to harm it
  ansible.builtin.fail:
    msg: "{{ teardown_obstacles.stdout_lines | select | join(' ') }}"
  when: teardown_obstacles.stdout | trim | length > 0

# First, so that no run starts on what is left.
- name: Mark the host as not provisioned
  ansible.builtin.file:
    path: /etc/sgxlab/host.json
    state: absent

- name: Undo each role
  ansible.builtin.include_role:
    name: "{{ teardown_role }}"
    tasks_from: remove
  loop: [guest_network, vagrant_host, gramine, intel_sgx, sgx_access, sgx_forks]
  loop_control:
    loop_var: teardown_role

- name: Remove the packages that site.yml and experiments installed
  ansible.builtin.include_role:
    name: system_packages
    tasks_from: remove
  when: teardown_packages | bool

- name: Remove the account that workloads ran as
  ansible.builtin.shell:
    cmd: >-
      case $(getent passwd {{ teardown_user | quote }}) in *':sgxlab workloads:'*) userdel {{ teardown_user | quote }};; esac
    removes: /var/lib/sgxlab-work

- name: Remove sgxlab's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - /opt/sgxlab
    - /var/lib/libvirt/images/sgxlab
    - /var/lib/sgxlab-work
    - /var/lib/sgxlab
    - /etc/sgxlab
