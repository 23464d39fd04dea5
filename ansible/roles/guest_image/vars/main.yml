---
# Below libvirt's own folder, which its AppArmor helper may read.
guest_image_store: /var/lib/libvirt/images/sgxlab/images
guest_image_folder: "{{ guest_image_store }}/{{ guest_image_sha256[:16] }}"

guest_image_derived_folder: "{{ guest_image_derived_store }}/{{ guest_image_sha256[:16] }}"
