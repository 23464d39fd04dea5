---
- name: Create the group for the provisioning key
  ansible.builtin.group:
    name: sgx_prv
    system: true

# libvirt hands over the devices only with its own EPC element, and only while its namespaces are on.
- name: Add QEMU's account to the devices' groups
  ansible.builtin.user:
    name: "{{ sgx_access_qemu_user }}"
    groups: [sgx, sgx_prv]
    append: true
  when: sgx_access_guests | bool
  register: sgx_access_membership
  # Under --check, the groups may not exist yet.
  failed_when: sgx_access_membership is failed and not ansible_check_mode

- name: Give the devices to those groups
  ansible.builtin.copy:
    src: 60-sgxlab.rules
    dest: "{{ sgx_access_udev_rules }}"
    mode: "0644"
  register: sgx_access_rules

- name: Apply the rules to the devices that exist  # noqa: no-handler
  ansible.builtin.shell:
    cmd: udevadm control --reload && udevadm trigger --settle --subsystem-match=misc --sysname-match='*sgx*'
  changed_when: true
  when: sgx_access_rules is changed

- name: Ask how /dev is mounted
  ansible.builtin.command:
    argv: [findmnt, --noheadings, --output, OPTIONS, /dev]
  register: sgx_access_mount
  check_mode: false
  changed_when: false

- name: Let enclaves map their code
  when: "'noexec' in sgx_access_mount.stdout"
  block:
    - name: Remount /dev at each boot
      ansible.builtin.copy:
        src: "{{ sgx_access_exec_unit }}"
        dest: /etc/systemd/system/
        mode: "0644"

    - name: Remount /dev now
      ansible.builtin.systemd_service:
        name: "{{ sgx_access_exec_unit }}"
        state: restarted
        enabled: true
        daemon_reload: true
      when: not ansible_check_mode

- name: Verify that each account can open its devices
  ansible.builtin.shell:
    cmd: |
      check() {
          account=$1
          shift
          for device; do
              [ -e "$device" ] || continue
              runuser -u "$account" -- test -r "$device" -a -w "$device" && continue
              echo "$account cannot open $(stat -c '%n (%U:%G %a)' "$device")." \
                  "Look for another rule about it in /etc/udev/rules.d, then run: udevadm trigger" >&2
              exit 1
          done
      }
      check {{ sgx_access_user | quote }} /dev/sgx_enclave /dev/isgx
      check {{ sgx_access_qemu_user | quote }} {{ '/dev/sgx_vepc /dev/sgx_virt' if sgx_access_guests | bool else '' }}
  changed_when: false
