---
sgx_forks_folder: /opt/sgxlab/forks
sgx_forks_modules_file: /etc/modules-load.d/sgxlab.conf
sgx_forks_files: "{{ sgx_forks_packages | map('basename') | map('regex_replace', '^', './') | map('quote') | join(' ') }}"
