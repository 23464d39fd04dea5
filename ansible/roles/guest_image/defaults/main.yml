---
# For images with an experiment's packages. Apart from the others, which site.yml prunes.
guest_image_derived_store: /var/lib/libvirt/images/sgxlab/derived
guest_image_derived_kept: 4
