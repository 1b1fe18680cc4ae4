import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from engine.registry import SHIPPED_RULES, load_rules
from ledger.data_directory import DataDirectory
from ledger.store import Ledger

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def photos():
    directory = ROOT.parent / "shared" / "photos"
    if not directory.is_dir():
        pytest.skip("the real photos are not in ../shared/photos")
    return directory


@pytest.fixture(scope="session", autouse=True)
def _isolated_home(tmp_path_factory):
    """No test touches the user's own data directory."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))


@pytest.fixture
def ledger(tmp_path):
    with Ledger(DataDirectory(tmp_path / "dätä")) as new_ledger:
        yield new_ledger


@pytest.fixture(scope="session")
def filmed(tmp_path_factory, feltsight):
    """One simulated round of Two Card on video, and a data directory that has watched it."""
    out = tmp_path_factory.mktemp("filmed") / "table"
    feltsight("simulate", out, "--rules", "two-card", "--rounds", 1, "--seed", 13, "--fps", 10)
    dealt = feltsight(
        "deal", "--table", out / "table.toml", "--data", out / "data", "--headless", "--json"
    )
    (out / "dealt.jsonl").write_text(dealt.stdout)
    return out


@pytest.fixture(scope="session")
def feltsight():
    """Runs the command as a user would."""

    def run_command(*arguments, ok=True, cwd=None, typed=None):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-m", "feltsight", *map(str, arguments)]
        process = subprocess.run(
            command,
            capture_output=True,
            text=True,
            cwd=cwd,
            env=environment,
            timeout=900,
            input=typed,
        )
        assert (process.returncode == 0) == ok, process.stderr
        assert "Traceback" not in process.stderr
        return process

    return run_command


@pytest.fixture
def edited_rules(tmp_path):
    """A shipped rule set with some of its text replaced."""

    def edit_rules(name, *replacements, load=load_rules):
        text = SHIPPED_RULES[name].read_text()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        path = tmp_path / "house.toml"
        path.write_text(text)
        return load(path)

    return edit_rules
