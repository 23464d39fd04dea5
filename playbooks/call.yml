---
# The runner's only way to a host: calls to the executor, for as long as the runner has any.
- name: Call the executor
  hosts: all
  gather_facts: false
  tasks:
    - name: Exchange requests for replies
      sgxlab_call:
        socket: "{{ sgxlab_socket }}"
        python: "{{ ansible_python_interpreter | default('python3') }}"
