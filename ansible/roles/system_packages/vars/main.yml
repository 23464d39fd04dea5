---
system_packages_missing: >-
  {{ system_packages_names | reject('in', system_packages_query.stdout | regex_findall('(?m)^installed (.+)$')) | list }}
