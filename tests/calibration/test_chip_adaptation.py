"""`feltsight adapt`, from reviewed rounds in a ledger to a profile, and back."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.zones import ANTE
from calibration.chip_adaptation import WagerExample, adapt_profile, score_profile
from calibration.profile_store import save_profile
from engine.errors import InputError
from feltsight.commands.adapt import run_adapt, run_roll_back
from ledger.data_directory import DataDirectory
from ledger.search import RoundQuery
from ledger.store import Ledger
from simulator import placement
from simulator.test_assets import CHIP_VALUES, get_chip_design
from simulator.zone_clips import ZoneClip
from surveillance.annotations import extract_values, sign_annotation
from tests.support.services import ScriptedService, build_table_config, open_repository
from vision.profile.io import load_profile
from vision.zones.spot_view import SpotView


def test_adaptation_learns_a_replaced_chip_from_amounts_alone():
    rng = np.random.default_rng(0)
    clip = ZoneClip(ANTE, 1.8, 42, rng)
    view = SpotView(clip.profile, clip.profile.zones[0])
    new_red = replace(get_chip_design("red"), body=(30, 130, 240))
    examples = []
    for count in 3, 5, 2, 4:
        stack = placement.place_stack([new_red] * count, clip.zone.centre, rng)
        image = view.transform.rectify_image(next(clip.render_frames([stack])).bgr)
        examples.append(WagerExample(view, image, count * CHIP_VALUES["red"]))
    adapted = adapt_profile(clip.profile, examples[:2])
    before, after = (score_profile(each, examples[2:]) for each in (clip.profile, adapted))
    assert (before.sure_and_right, after.exact) == (0, 2)
    assert after.is_better_than(before)


def test_command_uses_only_reviewed_rounds_and_can_be_rolled_back(tmp_path, capsys):
    config, table, data = build_table_config(), tmp_path / "table.toml", tmp_path / "data"
    zone = next(zone for zone in config.profile.zones if zone.key == ANTE)
    image = np.zeros((*SpotView(config.profile, zone).transform.size_px[::-1], 3), np.uint8)

    class ServiceWithImages(ScriptedService):
        def show_reading(self, seat, holds, reading):
            has_image = reading and (seat, holds) == ANTE
            super().show_reading(
                seat, holds, replace(reading, image=image) if has_image else reading
            )

    for profile in config.profile.model_copy(update={"name": "Old"}), config.profile:
        save_profile(table, profile, {}, lambda *_: None)
    with Ledger(DataDirectory.from_option(data)) as ledger, ServiceWithImages(ledger) as service:
        for _ in range(4):
            service.play_round()
    with pytest.raises(InputError, match="has 0"):
        run_adapt(table, data, as_json=True)
    with Ledger(DataDirectory.from_option(data)) as ledger:
        repository = open_repository(ledger)
        for row in repository.search_rounds(RoundQuery())[:3]:
            stored_round = repository.load_round(row.reel, row.number)
            values = extract_values(config, stored_round.record)
            sign_annotation(stored_round, values | {ANTE: "15"}, "Miscounted")
    run_adapt(table, data, as_json=True)
    result = json.loads(capsys.readouterr().out)
    assert (result["rounds"], result["saved"], result["before"]["wagers"]) == (3, False, 1)
    run_roll_back(table, data)
    assert load_profile(table).name == "Old"
