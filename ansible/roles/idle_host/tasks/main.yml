---
- name: Ask whether a run holds the host
  ansible.builtin.shell:
    cmd: |
      for lock in /run/lock/sgxlab.lock /tmp/sgxlab.lock; do
          if [ -f "$lock" ] && ! flock --shared --nonblock 9 9< "$lock"; then
              echo "The host is held by $(head -c 500 "$lock"). Wait for that run to end."
          fi
      done
  register: idle_host_holder
  check_mode: false
  changed_when: false

- name: Refuse to disturb that run
  ansible.builtin.fail:
    msg: "{{ idle_host_holder.stdout }}"
  when: idle_host_holder.stdout | length > 0
