# The VM that every build boots. `sgxlab image` makes the keys, then runs this file with one of the builds beside it.
# It always runs under emulation, so the controller needs neither KVM nor SGX.

variable "base_image" { type = string }
variable "boot_arguments" {
  type        = list(list(string))
  description = "How QEMU boots the base disk and hands it the keys."
}
variable "qemu" { type = string }
variable "identity" { type = string }
variable "ssh_port" { type = number }
variable "output" { type = string }

source "qemu" "machine" {
  iso_url      = var.base_image
  iso_checksum = "none"
  disk_image   = true
  disk_size    = "32G"
  disk_discard = "unmap"
  disk_cache   = "unsafe"
  format       = "qcow2"

  qemu_binary = var.qemu
  accelerator = "tcg"
  headless    = true
  cpus        = 1
  memory      = 1024
  disable_vnc = true
  # Packer's own port forward listens on every address. `restrict` lets no packet out of the VM.
  # Its VNC server would give every account on the controller the console and QEMU's monitor.
  qemuargs = concat(var.boot_arguments, [
    ["-cpu", "EPYC"],
    ["-netdev", "user,id=user.0,restrict=on,hostfwd=tcp:127.0.0.1:${var.ssh_port}-:22"],
    ["-serial", "file:console.log"],
    ["-vnc", "none"],
  ])

  skip_nat_mapping       = true
  ssh_host               = "127.0.0.1"
  ssh_port               = var.ssh_port
  ssh_username           = "root"
  ssh_private_key_file   = var.identity
  ssh_timeout            = "15m"
  ssh_handshake_attempts = 1000

  # fstrim drops the deleted keys' blocks from the image, but only those that sync has released,
  # and only because the base image comes with clusters as small as those blocks.
  shutdown_command = join(" && ", [
    "systemctl stop systemd-random-seed.service",
    "rm -rf /root/.ssh /root/.ansible /etc/ssh/ssh_host_* /var/lib/systemd/random-seed /var/lib/systemd/credential.secret",
    ": > /etc/machine-id && sync && fstrim / && systemctl poweroff",
  ])
  output_directory = var.output
  vm_name          = "disk.qcow2"
}
