---
# One broken repository is no reason to stop while the others have the packages.
- name: Look the packages up
  ansible.builtin.shell:
    cmd: |
      status=0
      apt-get update --quiet=2 -o APT::Update::Error-Mode=any >&2 || status=$?
      apt-cache show --no-all-versions -o APT::Cmd::Pattern-Only=true \
          {{ system_packages_missing | map('quote') | join(' ') }} 2> /dev/null
      exit $status
  register: system_packages_offered
  changed_when: false
  failed_when: false

# By exact name: apt would also take a virtual package, which dpkg then never reports as installed.
- name: Refuse packages that apt does not offer
  ansible.builtin.fail:
    msg: >-
      {{ 'apt knows no package named' if system_packages_offered.rc == 0
         else system_packages_offered.stderr ~ ' So apt could not refresh its lists, and they lack' }}
      {{ system_packages_unknown | join(', ') }}
  vars:
    system_packages_unknown: >-
      {{ system_packages_missing
         | reject('in', system_packages_offered.stdout | regex_findall('(?m)^Package: (.+)$')) | list }}
  when: system_packages_unknown | length > 0
