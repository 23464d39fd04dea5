---
# The runner's only way to a host: one call to the executor.
- name: Call the executor
  hosts: all
  gather_facts: false
  tasks:
    - name: Exchange the request for a reply
      sgxlab_call:
        exchange: "{{ sgxlab_exchange }}"
        python: "{{ ansible_python_interpreter | default('python3') }}"
