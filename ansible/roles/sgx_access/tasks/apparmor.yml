---
# Both fail under --check where libvirt is not installed yet.
- name: Ask for libvirt's version
  ansible.builtin.command:
    argv: [virsh, --version]
  register: sgx_access_libvirt
  check_mode: false
  changed_when: false
  failed_when: false

- name: Ask where the guests' profile takes further rules from
  ansible.builtin.command:
    argv: [grep, -E, '^\s*#?include .*libvirt-qemu(\.d)?>', "{{ sgx_access_abstraction }}"]
  register: sgx_access_includes
  check_mode: false
  changed_when: false
  failed_when: false

# From 11.1, libvirt adds the rules itself for a guest with its own EPC element.
- name: Add the rules that libvirt does not
  when:
    - sgx_access_libvirt.rc == 0 and sgx_access_includes.rc < 2
    - sgx_access_commandline | bool or sgx_access_libvirt.stdout is version('11.1', '<')
  block:
    - name: Allow the devices in the guests' profile
      ansible.builtin.blockinfile:
        path: "{{ sgx_access_drop_in if 'libvirt-qemu.d>' in sgx_access_includes.stdout else sgx_access_local_rules }}"
        block: "{{ lookup('ansible.builtin.template', 'apparmor-rules.j2') }}"
        marker: "{{ sgx_access_marker }}"
        create: true
        mode: "0644"

    - name: Let libvirt run the lab's own QEMU
      ansible.builtin.blockinfile:
        path: "{{ sgx_access_daemon_rules }}"
        block: '"{{ sgx_access_qemu }}" PUx,'
        marker: "{{ sgx_access_marker }}"
        create: true
        mode: "0644"
      when: sgx_access_qemu | length > 0
      notify: Reload libvirt's own profile

    # libvirt compiles a guest's profile from this template at each start, so nothing needs reloading.
    - name: Verify that the guests' profile compiles and holds the rules
      ansible.builtin.shell:
        cmd: |
          set -e
          command -v apparmor_parser > /dev/null || exit 0
          template=/etc/apparmor.d/libvirt/TEMPLATE.qemu
          apparmor_parser --skip-kernel-load --skip-cache "$template"
          case $(apparmor_parser --preprocess "$template") in
              *'/dev/sgx_vepc rw,'*) ;;
              *) echo "{{ sgx_access_abstraction }} includes no local rules. Restore the distribution's file." >&2; exit 1 ;;
          esac
      changed_when: false

- name: Ask whether libvirt confines guests
  ansible.builtin.shell:
    cmd: if aa-enabled --quiet; then virsh --connect qemu:///system capabilities; fi
  register: sgx_access_confinement
  changed_when: false

- name: Warn of guests that run unconfined
  ansible.builtin.debug:
    msg: >-
      AppArmor is on, but libvirt does not confine guests with it. sgxlab does not need that:
      see security_driver in /etc/libvirt/qemu.conf.
  when:
    - sgx_access_confinement.stdout | default('') | length > 0
    - "'<model>apparmor</model>' not in sgx_access_confinement.stdout"
