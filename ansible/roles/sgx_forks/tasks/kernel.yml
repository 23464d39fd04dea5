---
- name: Ask which kernel runs
  ansible.builtin.command:
    argv: [uname, -r]
  register: sgx_forks_running
  check_mode: false
  changed_when: false

- name: Say that a reboot is due
  ansible.builtin.debug:
    msg: Would reboot into {{ sgx_forks_kernel }}, if allowed.
  changed_when: true
  when: sgx_forks_running.stdout != sgx_forks_kernel and ansible_check_mode

# Only once, so that a power cycle recovers a host that the old kernel cannot drive.
- name: Boot the kernel once
  when: sgx_forks_running.stdout != sgx_forks_kernel and not ansible_check_mode
  block:
    - name: Refuse to reboot without consent
      ansible.builtin.fail:
        msg: >-
          The host runs {{ sgx_forks_running.stdout }} and must reboot into {{ sgx_forks_kernel }}.
          Do that yourself, or give -e sgxlab_allow_reboot=true.
      when: not sgx_forks_allow_reboot | bool

    - name: Find the kernel's menu entry, and guests that a reboot would stop
      ansible.builtin.shell:
        cmd: |
          if grep -qs '^qemu-' /proc/[0-9]*/comm; then
              echo "Guests are running on the host. Have them stopped, then run site.yml again." >&2
              exit 1
          fi
          grep -o -m 1 "gnulinux-advanced-[^']*" /boot/grub/grub.cfg
          grep -o -m 1 "gnulinux-$KERNEL-advanced-[^']*" /boot/grub/grub.cfg && exit
          echo "GRUB's menu has no kernel $KERNEL. Set sgxlab_forks_kernel to a release in /boot." >&2
          exit 1
      environment:
        KERNEL: "{{ sgx_forks_kernel }}"
      register: sgx_forks_entry
      changed_when: false

    - name: Reboot into it
      ansible.builtin.include_role:
        name: boot_entry
      vars:
        boot_entry_next: "{{ sgx_forks_entry.stdout_lines | join('>') }}"

    - name: Verify that it runs
      ansible.builtin.shell:
        cmd: |
          [ "$(uname -r)" = {{ sgx_forks_kernel | quote }} ] && exit
          echo "The host came back with $(uname -r). Watch its console while it boots; Secure Boot may refuse yours." >&2
          exit 1
      changed_when: false
