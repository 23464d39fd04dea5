---
- name: Add the entries
  when: boot_entry_menu | length > 0
  block:
    - name: Write the entries, if GRUB can read them
      ansible.builtin.copy:
        src: "{{ boot_entry_menu }}"
        dest: "{{ boot_entry_file }}"
        mode: "0600"
        validate: grub-script-check %s

    - name: Include them in the menu  # noqa: risky-file-permissions (an existing file keeps its own)
      ansible.builtin.lineinfile:
        path: "{{ boot_entry_custom }}"
        line: "{{ boot_entry_include }}"
        create: true

- name: Boot the entry once
  when: boot_entry_next | length > 0
  block:
    - name: Choose the entry for the next boot only
      ansible.builtin.command:
        argv: [grub-reboot, "{{ boot_entry_next }}"]
      changed_when: true

    - name: Reboot, and let the start-up jobs finish
      ansible.builtin.reboot:
        msg: Reboot for an sgxlab experiment
        reboot_timeout: "{{ boot_entry_timeout }}"
        connect_timeout: 30
        test_command: timeout 300 systemctl is-system-running --wait || true

# GRUB has done this, unless the reboot never happened or went round it, as kexec does.
- name: Withdraw the choice of entry, unless it is someone else's
  ansible.builtin.shell:
    cmd: |
      grep -q '^next_entry=sgxlab-' {{ boot_entry_environment }} || exit 0
      grub-editenv {{ boot_entry_environment }} unset next_entry && echo withdrawn
  register: boot_entry_withdrawal
  changed_when: boot_entry_withdrawal.stdout == 'withdrawn'

- name: Remove the entries
  when: boot_entry_remove
  block:
    - name: Take them out of the menu
      ansible.builtin.lineinfile:
        path: "{{ boot_entry_custom }}"
        line: "{{ boot_entry_include }}"
        state: absent

    - name: Delete their file, and the custom menu if it held nothing else
      ansible.builtin.shell:
        cmd: rm -f {{ boot_entry_file }} && { test -s {{ boot_entry_custom }} || rm -f {{ boot_entry_custom }}; }
        removes: "{{ boot_entry_file }}"
