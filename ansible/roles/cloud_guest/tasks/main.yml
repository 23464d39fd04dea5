---
- name: Read the kernel's release and whether it has the SGX driver
  ansible.builtin.shell:
    cmd: uname -r && grep -x CONFIG_X86_SGX=y "/boot/config-$(uname -r)"
  register: cloud_guest_kernel
  changed_when: false
  failed_when: false
  check_mode: false

- name: Refuse a kernel that cannot run enclaves
  ansible.builtin.assert:
    that: cloud_guest_kernel.rc == 0
    fail_msg: >-
      The image's kernel {{ cloud_guest_kernel.stdout }} was built without CONFIG_X86_SGX.
      Use an image with the generic or the cloud kernel.
    quiet: true

- name: Fetch the kernel and the initrd, for booting without a bootloader
  ansible.builtin.fetch:
    src: /boot/{{ item }}-{{ cloud_guest_kernel.stdout_lines[0] }}
    dest: "{{ cloud_guest_boot_files }}/{{ item }}"
    flat: true
    fail_on_missing: "{{ item == 'vmlinuz' }}"
  loop: [vmlinuz, initrd.img]

- name: Take an address on any network card, allow keys only, and turn cloud-init off
  ansible.builtin.copy:
    src: "{{ item.src }}"
    dest: "{{ item.dest }}"
    mode: "0644"
  loop:
    - { src: 80-ethernet.network, dest: /etc/systemd/network/ }
    - { src: 00-sgxlab.conf, dest: /etc/ssh/sshd_config.d/ }
    - { src: cloud-init.disabled, dest: /etc/cloud/ }
  loop_control:
    label: "{{ item.src }}"

# One command, because each module call takes seconds under emulation. Ubuntu's socket would listen on every boot.
- name: Choose the units that start
  ansible.builtin.shell:
    cmd: |
      set -e
      systemctl --no-reload mask {{ cloud_guest_masked_units | map('quote') | join(' ') }}
      systemctl --no-reload disable ssh.socket
      systemctl --no-reload enable ssh.service systemd-networkd.service
  changed_when: true

- name: Remove cloud-init's copy of the keys, and its settings for the build's network card
  ansible.builtin.shell:
    cmd: >-
      cloud-init clean --logs --seed &&
      rm -f /etc/netplan/50-cloud-init.yaml /etc/network/interfaces.d/50-cloud-init
      /etc/systemd/network/10-cloud-init-* /etc/udev/rules.d/70-persistent-net.rules
  changed_when: true

- name: Verify that SSH accepts its settings
  ansible.builtin.command:
    cmd: sshd -t
  changed_when: false
