---
argument_specs:
  main:
    short_description: Refuse to work on a host while a run holds it
    options: {}
