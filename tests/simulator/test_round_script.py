"""The scripted rounds and their ground truth, without rendering."""

import json
from collections import Counter

import numpy as np
import pytest

from engine.registry import SHIPPED_RULES, load_rules
from engine.round_json import settle_line
from rounds.table_config import DEALER_ZONE, SHARED_ZONE
from simulator.irregular_events import Carryover, Irregularity, choose_irregularities
from simulator.rendering.flat_objects import PLAQUE_VALUE, FlatObjectKind
from simulator.rigs import DEFAULT_MOUNTING, mount_cameras
from simulator.round_script import RoundPlan, RoundScript
from simulator.scene_timeline import PlacedCard, PlacedStack
from simulator.table_layout import build_zone_layout
from simulator.test_assets import CHIP_VALUES
from vision.profile.schema import ZoneKey


def apply_changes(items, changes):
    for change in sorted(changes, key=lambda change: change.time_s):
        (items.add if change.is_present else items.remove)(change.item)


def sum_value_on_spot(items, zone):
    total = 0
    for item in items:
        if isinstance(item, PlacedStack):
            position_mm = item.chips[0].centre_mm
            value = sum(CHIP_VALUES[chip.design.colour_name] for chip in item.chips)
        else:
            position_mm = item.to_table[:2, 2]
            value = PLAQUE_VALUE * (getattr(item, "kind", None) == FlatObjectKind.PLAQUE)
        total += value * (np.linalg.norm(position_mm - zone.centre) < 37)
    return total


@pytest.mark.parametrize(("name", "kind_count"), [("straight-edge", 14), ("baccarat", 8)])
def test_irregular_rounds_have_consistent_ground_truth(name, kind_count):
    rules, rng = load_rules(SHIPPED_RULES[name]), np.random.default_rng(0)
    zones, carryover, start_s = build_zone_layout(rules, False), Carryover(), 0.0
    items, staged, cameras = set(), set(), mount_cameras(DEFAULT_MOUNTING, rng)
    for _ in range(40):
        kinds = choose_irregularities(rules, zones, rng)
        plan = RoundPlan(start_s, 6, None, kinds, carryover, cameras)
        played = RoundScript(rules, zones, rng, plan)
        truth, changes = played.truth, played.script.timeline.changes
        carryover, start_s = played.carryover, played.script.now_s
        staged.update(map(Irregularity, truth.get("irregular", ())))

        apply_changes(items, [c for c in changes if c.time_s <= truth["start_s"]])
        for seat in truth["seats"]:
            for wager in set(rules.wagers) - {rules.decision_wager}:
                value = sum_value_on_spot(items, zones[ZoneKey(seat["seat"], wager)])
                assert value == 100 * float(seat["wagers"].get(wager, 0))
        apply_changes(items, [c for c in changes if c.time_s > truth["start_s"]])
        assert items == {item for leftover in carryover.leftovers for item in leftover.items}
        settled = settle_line(rules, json.dumps(truth), "truth")
        assert [s["net"] for s in settled["seats"]] == [s["net"] for s in truth["seats"]]
        assert not truth["alerts"]
    assert len(staged) == kind_count


def test_staged_wrong_draws_break_the_drawing_rules_in_both_ways():
    rules, rng = load_rules(SHIPPED_RULES["baccarat"]), np.random.default_rng(0)
    zones, kinds = build_zone_layout(rules, True), Counter()
    for _ in range(20):
        played = RoundScript(rules, zones, rng, RoundPlan(0, 1, "wrong_draw"))
        items = [change.item for change in played.script.timeline.changes if change.is_present]
        cards = [item for item in items if isinstance(item, PlacedCard) and item.card]
        dealer, player = (
            [card.card for card in cards if card.to_table[0, 2] * zones[zone].centre[0] > 0]
            for zone in (DEALER_ZONE, SHARED_ZONE)
        )
        assert rules.find_winner(dealer, player) is None
        assert [alert["kind"] for alert in played.truth["alerts"]] == ["wrong_draw"]
        kinds["extra" if rules.find_draw_error(dealer, player) else "missed"] += 1
    assert kinds.keys() == {"extra", "missed"}
