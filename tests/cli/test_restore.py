from sgxlab.cli.control import restore
from sgxlab.lab import boot, control, inventory


def test_each_of_several_hosts_can_be_rebooted(monkeypatch):
    restored = []

    def reboot(host, discard):
        with boot._interrupt_deferred():
            restored.append(host.name)
        return control.Restored(1, None, [])

    monkeypatch.setattr(inventory, "experiment_hosts", lambda *_: [inventory.Host(n, "a,b") for n in "ab"])
    monkeypatch.setattr(control, "restore", reboot)
    restore(vault_password_file=None, ask_vault_pass=False, ask_become_pass=False)
    assert restored == ["a", "b"]
