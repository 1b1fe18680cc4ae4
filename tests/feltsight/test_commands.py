"""The commands, run as a user runs them."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache

import cv2
import numpy as np
import pytest
import tomli_w

from benchmarks.rounds import play_through_commands, play_unencoded, score_rounds
from models.runtime import MODEL_DIRECTORY, Model
from tests.conftest import ROOT
from tests.feltsight.test_inputs import ROUND
from tests.support.tables import build_profile_settings
from tests.vision.cards.test_cards import HAND, lay_cards, make_clip, render_image


def test_settle_and_odds(feltsight, tmp_path):
    (tmp_path / "rounds.jsonl").write_text(ROUND)
    settled = json.loads(
        feltsight("settle", tmp_path / "rounds.jsonl", "--rules", "Straights", "--json").stdout
    )
    assert settled["seats"][0]["net"] == {"ante": "10.00", "play": "10.00"}
    assert (
        "4 to the eight beats 3 to the four"
        in feltsight("settle", tmp_path / "rounds.jsonl").stdout
    )
    assert (
        json.loads(feltsight("odds", "two-card", "--json").stdout)["house_edge_percent"]["tie"]
        == 7.2804
    )
    assert "the shipped rule sets are" in feltsight("odds", "poker", ok=False).stderr


def test_read_reports_a_bad_photo_and_reads_the_rest(feltsight, tmp_path):
    clip = make_clip()
    (tmp_path / "main é.png").write_bytes(
        cv2.imencode(".png", render_image(clip, lay_cards(clip, HAND)))[1]
    )
    (tmp_path / "dot.png").write_bytes(cv2.imencode(".png", np.zeros((1, 1), np.uint8))[1])
    (tmp_path / "empty.jpg").touch()
    process = feltsight(
        "read",
        "empty.jpg",
        "main é.png",
        "dot.png",
        "--json",
        "--annotate",
        "marked",
        ok=False,
        cwd=tmp_path,
    )
    hand, dot = map(json.loads, process.stdout.splitlines())
    assert (sorted(card["card"] for card in hand["cards"]), dot["cards"]) == (sorted(HAND), [])
    assert "empty.jpg" in process.stderr
    assert (tmp_path / "marked" / "main é-read.jpg").exists()


def test_simulated_video_goes_through_audit():
    tally = score_rounds(*play_through_commands("straights", 2, 11, 15))
    assert tally["right"] == tally["seats"] > 0
    assert tally["sure"] >= 0.8 * tally["seats"]
    assert tally["false_alerts"] == tally["invented_rounds"] == 0


@cache
def play_and_score(rules, rounds, seed, cheats=False):
    return score_rounds(*play_unencoded(rules, rounds, seed, 10, cheats))


TABLES = [("straight-edge", 12), ("two-card", 13), ("two-card", 14)]


@pytest.mark.parametrize(("rules", "seed"), TABLES)
def test_simulated_rounds_are_never_sure_and_wrong(rules, seed):
    tally = play_and_score(rules, 2, seed)
    assert tally["seats"] > 0
    assert tally["sure_and_wrong"] == tally["false_alerts"] == tally["invented_rounds"] == 0


@pytest.mark.parametrize(("rules", "seed"), TABLES)
def test_simulated_seats_are_mostly_sure(rules, seed):
    assert play_and_score(rules, 2, seed)["sure"] >= 0.8 * play_and_score(rules, 2, seed)["seats"]


@pytest.mark.parametrize(
    ("kind", "rounds", "seed"),
    [
        *((kind, 4, 15) for kind in ("pinching", "over_limit", "underpay", "overpay")),
        ("overpay", 1, 23),
    ],
)
def test_staged_cheats_are_caught_from_pixels(kind, rounds, seed):
    tally = play_and_score("two-card", rounds, seed, cheats=True)
    assert tally[f"caught {kind}"] == tally[f"staged {kind}"] == 1
    assert tally["sure_and_wrong"] == tally["false_alerts"] == 0


def test_simulate_overwrites_nothing_and_audit_names_bad_footage(feltsight, tmp_path):
    (tmp_path / "table.toml").write_text(tomli_w.dumps(build_profile_settings("two-card")))
    (tmp_path / "notes.mp4").write_text("not a video")
    cv2.imwrite(str(tmp_path / "small.png"), np.zeros((50, 50, 3), np.uint8))
    assert "not empty" in feltsight("simulate", tmp_path, ok=False).stderr
    for footage, cause in (
        (["notes.mp4"], "notes.mp4: not a video"),
        (["gone.mp4"], "gone.mp4: No such file"),
        (["small.png"] * 2, "only one photo"),
        (["small.png"], "not all inside"),
    ):
        assert (
            cause
            in feltsight("audit", *footage, "--table", "table.toml", ok=False, cwd=tmp_path).stderr
        )


def test_damaged_weights_are_refused(tmp_path):
    shutil.copy(MODEL_DIRECTORY / "index.json", tmp_path)
    (tmp_path / "index.onnx").write_bytes((MODEL_DIRECTORY / "index.onnx").read_bytes()[:-1])
    with pytest.raises(OSError, match="does not match its checksum"):
        Model("index", tmp_path)


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="xvfb-run is not installed")
def test_the_demo_plays_in_a_real_window():
    command = [
        "xvfb-run",
        "-a",
        sys.executable,
        "-m",
        "feltsight",
        "demo",
        "--rules",
        "two-card",
        "--rounds",
        "1",
        "--seed",
        "13",
        "--json",
    ]
    process = subprocess.run(
        command,
        env=os.environ | {"QT_QPA_PLATFORM": "xcb"},
        cwd=ROOT,
        check=True,
        capture_output=True,
        timeout=300,
    )
    assert any(seat["sure"] for seat in json.loads(process.stdout)["seats"])
