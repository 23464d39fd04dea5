---
# Asking dpkg first keeps a second run from touching the network, and lets a prepared host do without one.
- name: Ask which packages are installed
  ansible.builtin.command:
    argv: "{{ ['dpkg-query', '--show', '--showformat=${db:Status-Status} ${Package}\\n'] + system_packages_names }}"
  register: system_packages_query
  check_mode: false
  changed_when: false
  failed_when: system_packages_query.rc > 1

# The apt module cannot check anything on a host without python3-apt.
- name: Say which packages would be installed
  ansible.builtin.debug:
    msg: Would install {{ system_packages_missing | join(', ') }}
  register: system_packages_would_install
  changed_when: true
  when: system_packages_missing | length > 0 and ansible_check_mode

- name: Install the missing packages
  when: system_packages_missing | length > 0 and not ansible_check_mode
  block:
    - name: Install them with apt
      ansible.builtin.apt:
        name: "{{ system_packages_missing }}"
        install_recommends: false
        update_cache: true
        lock_timeout: 600
      when: not system_packages_dormant | bool

    - name: Check their names
      ansible.builtin.import_tasks: look_up.yml
      when: system_packages_dormant | bool

    - name: Install them without their services
      ansible.builtin.import_tasks: dormant.yml
      vars:
        system_packages_arguments: "{{ system_packages_missing }}"
      when: system_packages_dormant | bool

    - name: Note them for teardown
      ansible.builtin.shell:
        cmd: mkdir -p -m 755 {{ system_packages_record | dirname | quote }} && cat >> {{ system_packages_record | quote }}
        stdin: "{{ system_packages_missing | join(' ') }}"
      changed_when: true
