---
guest_network_name: sgxlab
guest_network_prefix: "{{ guest_network_subnet | regex_replace('[.]0/24$', '') }}"

# Made from the settings, so that libvirt itself tells whether its network is the one asked for.
guest_network_uuid: "{{ ('sgxlab ' ~ (guest_network_bridge or guest_network_subnet)) | to_uuid }}"
guest_network_ready: >-
  {{ guest_network_uuid in guest_network_info.stdout
     and guest_network_info.stdout | regex_findall('(?:Active|Persistent|Autostart): +yes') | length == 3 }}

guest_network_environment:
  LC_ALL: C
  LIBVIRT_DEFAULT_URI: qemu:///system
  NAME: "{{ guest_network_name }}"
