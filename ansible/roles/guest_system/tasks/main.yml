---
- name: Install the start-up files of the trial runner and of SSH, and the bootloader's settings
  ansible.builtin.copy:
    src: "{{ item.src }}"
    dest: "{{ item.dest }}"
    mode: "{{ item.mode }}"
  loop:
    - { src: sgxlab-agent, dest: /usr/local/sbin/, mode: "0755" }
    - { src: sgxlab-init, dest: /usr/local/sbin/, mode: "0755" }
    - { src: sgxlab-agent.service, dest: /etc/systemd/system/, mode: "0644" }
    - { src: ssh-on-request.conf, dest: /etc/systemd/system/ssh.service.d/, mode: "0644" }
    - { src: grub.cfg, dest: /etc/default/grub.d/sgxlab.cfg, mode: "0644" }
  loop_control:
    label: "{{ item.src }}"

- name: Start the trial runner at boot
  ansible.builtin.systemd_service:
    name: sgxlab-agent.service
    enabled: true

- name: Install the bootloader
  ansible.builtin.command:
    argv: [grub-install, --target=i386-pc, "{{ guest_system_disk }}"]
  when: guest_system_disk | length > 0
  changed_when: true

- name: Write the bootloader's menu
  ansible.builtin.command:
    cmd: update-grub
  changed_when: true
