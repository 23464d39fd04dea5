---
# On for the packages of experiments: a workload starts its own server, and any other would run beside it.
system_packages_dormant: false

# The list that teardown reads.
system_packages_record: /etc/sgxlab/installed-packages
