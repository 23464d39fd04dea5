---
- name: Check the subnet
  ansible.builtin.assert:
    that: guest_network_subnet is match('((25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])[.]){3}0/24$')
    fail_msg: "sgxlab_subnet is {{ guest_network_subnet }}. Name a /24 that the lab does not use, like 192.168.147.0/24."
    quiet: true

- name: Check that the bridge exists
  ansible.builtin.stat:
    path: /sys/class/net/{{ guest_network_bridge }}/bridge
  register: guest_network_bridge_folder
  when: guest_network_bridge | length > 0

- name: Refuse a bridge that the host lacks
  ansible.builtin.fail:
    msg: >-
      The host has no bridge {{ guest_network_bridge }}. Make it in the host's network configuration first,
      or leave sgxlab_bridge out for NAT.
  when: guest_network_bridge | length > 0 and not guest_network_bridge_folder.stat.exists

# This fails where the network is missing, and under --check where libvirt is.
- name: Ask libvirt about the guests' network
  ansible.builtin.command:
    argv: [virsh, net-info, "{{ guest_network_name }}"]
  environment: "{{ guest_network_environment }}"
  register: guest_network_info
  check_mode: false
  changed_when: false
  failed_when: false

- name: Define and start the guests' network  # noqa: risky-shell-pipe
  ansible.builtin.shell:
    cmd: |
      set -e
      if virsh net-list --name | grep -qx "$NAME"; then
          if virsh net-port-list "$NAME" --uuid | grep -q .; then
              echo "Guests are using the network $NAME. Stop them, then run site.yml again." >&2
              exit 1
          fi
          virsh net-destroy "$NAME"
      fi
      if virsh net-list --all --name | grep -qx "$NAME"; then
          virsh net-undefine "$NAME"
      fi
      virsh net-define /dev/stdin
      virsh net-start "$NAME"
      virsh net-autostart "$NAME"
    stdin: "{{ lookup('ansible.builtin.template', 'network.xml.j2') }}"
    # Always true. It makes --check report the change instead of skipping it.
    removes: /
  environment: "{{ guest_network_environment }}"
  when: not guest_network_ready
  changed_when: true
