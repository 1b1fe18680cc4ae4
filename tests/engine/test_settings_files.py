"""Atomic writes, and the nesting limit."""

import pytest

from engine.errors import InputError
from engine.settings_files import open_atomic, read_toml, write_atomic


def test_write_atomic_replaces_the_file_with_an_owner_only_one(tmp_path):
    path = tmp_path / "table.toml"
    path.write_bytes(b"old")
    write_atomic(path, b"new", owner_only=True)
    assert path.read_bytes() == b"new"
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupted_write_keeps_the_old_contents(tmp_path):
    def write_then_fail():
        with open_atomic(path) as file:
            file.write(b"new")
            raise OSError("disk full")

    path = tmp_path / "table.toml"
    path.write_bytes(b"old")
    with pytest.raises(OSError, match="disk full"):
        write_then_fail()
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 33 + "]" * 33,
        "a = " + "{b = " * 50_000,
        "a." * 200_000 + "a = 1",
        '"a".' * 32 + "a = 1",
    ],
    ids=["arrays", "inline tables", "dotted key", "quoted dotted key"],
)
def test_nesting_above_the_limit_is_refused(tmp_path, text):
    (tmp_path / "deep.toml").write_text(text)
    with pytest.raises(InputError, match=r"deep\.toml: nested more than 32 levels"):
        read_toml(tmp_path / "deep.toml")


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_strings_and_comments_do_not_count_as_nesting(tmp_path, quote):
    value = "[{." * 40
    path = tmp_path / "flat.toml"
    path.write_text(f"a = {quote}{value}{quote} # {value}\nb = {'[' * 32}{']' * 32}")
    assert read_toml(path)["a"] == value
