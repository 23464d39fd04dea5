import os
import shutil
import subprocess
import sysconfig

import pexpect
import pytest
from support.cli import sgxlab, write

START = {
    "bash": ["--noprofile", "-i"],
    "zsh": ["--no-globalrcs", "-i"],
}
COMPLETED = {
    "summ": "summary",
    "guest vag": "guest vagrant",
    "run --allow-f": "run --allow-fallback",
    "summary x --format js": "summary x --format json",
    "run experiments/pag": "run experiments/paging.yml",
    "run x -i inv": "run x -i inventory.ini",
    "guest up experiments/pag": "guest up experiments/paging.yml",
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    write(tmp_path / "experiments/paging.yml", "")
    write(tmp_path / "inventory.ini", "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "ZDOTDIR", "HISTFILE"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def install_for(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    # With a second command the shell stays sgxlab's parent, which is how it is recognized.
    subprocess.run([shell, "-c", "sgxlab --install-completion && true"], check=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("shell", START)
def test_the_tab_key_completes_commands_options_and_files(home, shell):
    install_for(shell)
    with pexpect.spawn(shell, START[shell], env=os.environ | {"TERM": "dumb"}, encoding="utf-8") as terminal:
        if shell == "zsh":
            terminal.sendline("sgxlab \t\x01: ")  # The first Tab only loads Typer's script.
        for typed, expected in COMPLETED.items():
            # Ctrl-A goes to the start of the line, to print it and not run it.
            terminal.sendline(f"sgxlab {typed}\t\x01echo line=$((1+1)) ")
            terminal.expect(r"line=2 sgxlab ([^\r]*)\r")
            assert terminal.match[1] == expected
        terminal.sendline("exit")
        terminal.expect(pexpect.EOF)


def test_fish_completes_commands_options_and_files(home):
    install_for("fish")
    for typed, expected in COMPLETED.items():
        offered = subprocess.check_output(["fish", "-c", f"complete -C 'sgxlab {typed}'"], text=True)
        assert [line.split("\t")[0] for line in offered.splitlines()] == expected.split()[-1:]


def answer(shell, typed, action="", status=0):
    """What the shell's script asks, for machines that lack the shell."""
    asked = {
        "_SGXLAB_COMPLETE": f"complete_{shell}",
        "_TYPER_COMPLETE_ARGS": f"sgxlab {typed}",
        "_TYPER_COMPLETE_FISH_ACTION": action,
    }
    return sgxlab(env=os.environ | asked, status=status).stdout


def test_zsh_is_given_commands_and_options_and_told_to_complete_files():
    assert '"summary":"Print' in answer("zsh", "summ")
    assert '"--allow-fallback":' in answer("zsh", "run --allow-f")
    assert answer("zsh", "run experiments/") == "_files\n"


def test_fish_is_given_commands_and_options_and_left_to_complete_files():
    assert answer("fish", "summ", "get-args").startswith("summary\tPrint")
    assert answer("fish", "run --allow-f", "get-args").startswith("--allow-fallback\t")
    answer("fish", "run experiments/", "is-args", status=1)
