---
# The release that sgxlab's manifests are written for.
gramine_version: "1.9"

# The makers' repository and Intel's, which they ask for beside it, or mirrors with the same folders and keys.
gramine_url: "{{ sgxlab_gramine_url | default('https://packages.gramineproject.io') }}"
gramine_intel_url: "{{ sgxlab_gramine_intel_url | default(gramine_intel_site ~ '/sgx_repo/ubuntu') }}"

# The suite of Intel's repository for each distribution that the makers publish for.
gramine_intel_suites: {bookworm: jammy, jammy: jammy, noble: noble}

# Packages on the controller to use instead: gramine, and whatever it needs that the distribution lacks.
gramine_files: "{{ sgxlab_gramine_files | default([]) }}"

# Holds the role's records. Gramine itself goes where its package puts it.
gramine_folder: /opt/sgxlab/gramine
