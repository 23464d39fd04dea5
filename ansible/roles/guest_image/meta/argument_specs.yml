---
argument_specs:
  main:
    short_description: Copy the guest image to a host, under its hash
    options:
      guest_image_source:
        type: path
        required: true
        description: The controller's folder with the image.
      guest_image_sha256:
        type: str
        required: true
        description: The hash of the image's disk.
  derived:
    short_description: Copy an image with an experiment's packages to a host that lacks it
    options:
      guest_image_source:
        type: path
        required: true
        description: The controller's folder with the image.
      guest_image_sha256:
        type: str
        required: true
        description: The hash of the image's disk.
      guest_image_derived_store:
        type: path
        description: The host's folder for such images, which libvirt's AppArmor helper must be able to read.
      guest_image_derived_kept:
        type: int
        description: How many of them the host keeps.
