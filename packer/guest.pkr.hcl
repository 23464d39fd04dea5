# The guest image: the base disk, provisioned by Ansible.

variable "provision_command" {
  type        = string
  description = "Runs the playbooks against ssh_port."
}

build {
  sources = ["source.qemu.machine"]

  provisioner "shell-local" {
    inline = [var.provision_command]
  }
}
