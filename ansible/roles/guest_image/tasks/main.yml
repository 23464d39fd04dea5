---
- name: Copy the guest image, with its kernel for booting without a bootloader
  ansible.builtin.copy:
    src: "{{ guest_image_source }}/{{ item }}"
    dest: "{{ guest_image_folder }}/"
    owner: root
    group: root
    mode: "0644"
    directory_mode: "0755"
  loop:
    - disk.qcow2
    - vmlinuz
    - initrd.img

- name: Find earlier images
  ansible.builtin.find:
    paths: "{{ guest_image_store }}"
    file_type: directory
    excludes: "{{ guest_image_folder | basename }}"
  register: guest_image_earlier

- name: Remove all but the latest of them, which a run may still be using
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ (guest_image_earlier.files | sort(attribute='mtime') | map(attribute='path') | list)[:-1] }}"
