# The Vagrant box: the guest image, once it has booted through its own bootloader and accepted a key as Vagrant's
# guests do. The key is removed again, so the box holds none.

variable "box" { type = string }

build {
  sources = ["source.qemu.machine"]

  post-processor "vagrant" {
    output            = var.box
    compression_level = 1
  }
}
