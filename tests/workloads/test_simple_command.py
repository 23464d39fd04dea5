import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sgxlab.workloads.simple_command import words_of


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*"a é-=,'\"$\\`*~#{};|\n!", "'a b'", '"c d"', "''"]), max_size=6).map("".join)
)
@example("""'it'"'"'s' "a"b ''""")
def test_the_words_are_those_that_bash_would_pass(arguments):
    script = f"/usr/bin/printf '<%s>' {arguments}"
    if words := words_of(script):
        assert subprocess.check_output(words) == subprocess.check_output(["bash", "-c", script])


def test_a_quoted_value_needs_the_shell_no_more_than_a_bare_one():
    assert words_of("gzip -9 'my $data.bin'\n") == ["gzip", "-9", "my $data.bin"]


@pytest.mark.parametrize(
    "script", ["a | b", "a\nb", "A=1 a", "echo -e a", "time a", "a $B", "a *", "a > b", "a @out"]
)
def test_anything_more_is_left_to_bash(script):
    assert words_of(script) is None


def test_every_word_that_bash_has_a_meaning_for_is_left_to_it():
    own = subprocess.check_output(["bash", "-c", "compgen -b; compgen -k"], text=True).split()
    assert {word for word in own if words_of(word)} == {"true", "false"}
