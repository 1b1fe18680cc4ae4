"""`watch` and `audit --rules`, run as a user runs them."""

import json

import cv2

from rounds.table_config import load_table_config
from tests.support.webcam import lay_row, render_felt


def summarise_rounds(text):
    return [
        (sorted(round_["dealer"]), {(*sorted(s["cards"]), s["winner"]) for s in round_["seats"]})
        for round_ in map(json.loads, text.splitlines())
    ]


def test_watch_reads_a_photo_and_names_a_bad_source(feltsight, tmp_path):
    image = render_felt(lay_row(["Kh", "3c"], (0, 80)) + lay_row(["As", "2d"], (0, -80)))
    (tmp_path / "té.png").write_bytes(cv2.imencode(".png", image)[1])
    options = "--rules", "two-card", "--headless", "--json"
    output = feltsight("watch", tmp_path / "té.png", *options).stdout
    assert summarise_rounds(output) == [(["3c", "Kh"], {("2d", "As", "player")})]
    assert "gone.mp4: No such file" in feltsight("watch", "gone.mp4", *options, ok=False).stderr
    assert "cannot read camera 97" in feltsight("watch", 97, *options, ok=False).stderr


def test_audit_infers_the_rounds_and_a_profile_that_reads_them(feltsight, filmed, tmp_path):
    video, profile_path = filmed / "camera-1.mp4", tmp_path / "inferred.toml"
    truth = json.loads((filmed / "truth.jsonl").read_text())
    seats_in_view = [seat for seat in truth["seats"] if seat["seat"] <= 4]
    expected = summarise_rounds(json.dumps(truth | {"seats": seats_in_view}))
    output = feltsight(
        "audit", video, "--rules", "two-card", "--save-table", profile_path, "--json"
    )
    assert summarise_rounds(output.stdout) == expected
    assert all(seat["cards_sure"] for seat in json.loads(output.stdout)["seats"])
    assert load_table_config(profile_path).profile.cameras[0].pose
    output = feltsight("audit", video, "--table", profile_path, "--json")
    assert summarise_rounds(output.stdout) == expected


def test_audit_needs_a_profile_or_rules(feltsight):
    assert "--rules RULES" in feltsight("audit", "a.mp4", ok=False).stderr
