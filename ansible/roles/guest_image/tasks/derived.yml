---
- name: Mark the image as used, if the host has it
  ansible.builtin.shell:
    cmd: if [ -d {{ guest_image_derived_folder | quote }} ]; then touch {{ guest_image_derived_folder | quote }}; echo present; fi
  register: guest_image_derived
  changed_when: false

- name: Bring the image to the host
  when: guest_image_derived.stdout != 'present'
  block:
    # That also keeps the image of a run from being removed below.
    - name: Refuse a host that a run holds
      ansible.builtin.include_role:
        name: idle_host

    - name: Copy the image, with its kernel for booting without a bootloader
      ansible.builtin.copy:
        src: "{{ guest_image_source }}/{{ item }}"
        dest: "{{ guest_image_derived_folder }}.partial/"
        mode: "0644"
        directory_mode: "0755"
      loop:
        - disk.qcow2
        - vmlinuz
        - initrd.img

    - name: Give the whole copy its name, and remove the images that were used longest ago
      ansible.builtin.shell:
        chdir: "{{ guest_image_derived_store }}"
        cmd: |
          set -eo pipefail
          image={{ guest_image_derived_folder | basename | quote }}
          if [ ! -d "$image" ]; then
              sync "$image.partial"/{disk.qcow2,vmlinuz,initrd.img}
              mv -T "$image.partial" "$image"
          fi
          touch "$image"
          # Renamed first, so that a removal that is cut short leaves nothing that passes for an image.
          ls -t | tail -n +{{ guest_image_derived_kept | int + 1 }} | while read -r old; do
              rm -rf .removed
              mv -T "$old" .removed
              rm -r .removed
          done
        executable: /bin/bash
      changed_when: true

- name: Name the image's folder
  ansible.builtin.debug:
    msg: "{{ guest_image_derived_folder }}"
