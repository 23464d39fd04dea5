---
sgxlab_checkout_command: "{{ playbook_dir }}/../.venv/bin/sgxlab"
sgxlab_command: >-
  {{ [sgxlab_checkout_command] if sgxlab_checkout_command is file else [ansible_playbook_python, '-m', 'sgxlab'] }}
