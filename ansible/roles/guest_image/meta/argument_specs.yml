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
