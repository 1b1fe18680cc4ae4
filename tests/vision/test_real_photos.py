"""Real photos, which lie outside the repository. The models never trained on them."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PROFILES = ROOT / "tests" / "profiles"


def deal_photo(feltsight, profile, photo):
    done = feltsight(
        "deal", "--table", PROFILES / profile, "--source", photo, "--headless", "--json"
    )
    [round_] = map(json.loads, done.stdout.splitlines())
    # A wager that was not seen when bets closed is never sure.
    assert not any(seat["sure"] for seat in round_["seats"])
    return set(round_["dealer"]), [
        (set(seat["cards"]), seat["wagers"], seat["net"]) for seat in round_["seats"]
    ]


def test_two_card_from_above(feltsight, photos):
    dealer, seats = deal_photo(
        feltsight, "two-card-photo.toml", photos / "chips/epfl_tables/train_27.jpg"
    )
    assert dealer == {"Td", "3s"}
    assert seats == [
        ({"Qd", "7d"}, {"player": "10", "tie": "2"}, {"player": "10.00", "tie": "-2.00"}),
        ({"9c", "6c"}, {"player": "200", "dealer": "20"}, {"player": "-200.00", "dealer": "20.00"}),
    ]


def test_straights_on_felt(feltsight, photos):
    dealer, seats = deal_photo(
        feltsight, "straights-photo.toml", photos / "cards/blackjack-felt/surface1.jpg"
    )
    assert dealer == {"6d", "8d", "9c", "9h", "Tc", "Ks", "Kc"}
    assert seats == [
        (
            {"As", "2h", "3c", "4c", "7h", "Jd", "Qs"},
            {"ante": "5", "play": "5", "bonus": "20"},
            {"ante": "5.00", "play": "5.00", "bonus": "40.00"},
        )
    ]


@pytest.mark.parametrize(
    ("kind", "directory", "minima", "max_sure_and_wrong"),
    [
        (
            "cards",
            "cards",
            {"recall": 99, "precision": 99.5, "sure_and_right": 96, "exact_photos": 95},
            0,
        ),
        ("cards", "../cases/cards", {"recall": 95, "face_down_exact": 80}, 0),
        ("chips", "chips", {"exact_photos": 90, "sure_and_right": 50}, 1),
    ],
)
def test_scores_meet_their_minima(photos, kind, directory, minima, max_sure_and_wrong):
    scorer = photos.parent / "tools" / "score_photos.py"
    command = [
        sys.executable,
        scorer,
        kind,
        photos / directory,
        "--command",
        shlex.join([sys.executable, "-m", "feltsight"]),
    ]
    score = json.loads(
        subprocess.run(command, check=True, capture_output=True, cwd=ROOT).stdout.splitlines()[-1]
    )
    assert {name: score[name] for name, minimum in minima.items() if score[name] < minimum} == {}
    assert score["sure_and_wrong_count"] <= max_sure_and_wrong
