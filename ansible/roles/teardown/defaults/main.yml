---
# Off, because other people may have come to rely on libvirt or the compiler.
teardown_packages: "{{ sgxlab_remove_packages | default(false) }}"

# Off, because a job that was never collected holds the only copy of its results.
teardown_discard_results: "{{ sgxlab_discard_results | default(false) }}"

teardown_user: "{{ benchmark_user_name | default('sgxlab') }}"
