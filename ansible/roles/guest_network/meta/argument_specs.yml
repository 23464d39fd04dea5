---
argument_specs:
  main:
    short_description: Give guests a libvirt network of their own
    options:
      guest_network_bridge:
        type: str
        description: An existing bridge to attach guests to, or empty for NAT.
      guest_network_subnet:
        type: str
        description: The /24 that guests get their addresses from under NAT.
