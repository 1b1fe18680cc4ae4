"""What the ledger holds after a restart or a void."""

import pytest

from rounds.entries import RoundVoided
from tests.support.services import ScriptedService, open_repository
from tests.support.tables import DEALER, EMPTY, WINNER, make_card_reading, make_chip_reading

NEXT_DEALER_HAND, NEXT_HAND = "2d 4c 6c 8c Tc Qh Qs", "3c 3h 5d 7d 9d Jh Ks"


@pytest.mark.parametrize("is_live", [False, True])
def test_restart_that_ends_in_the_next_round_keeps_the_stored_one(ledger, is_live):
    with ScriptedService(ledger, live=is_live) as table:
        table.play_to_showdown().show_reading(1, "cards", make_card_reading(WINNER))
        settled = open_repository(ledger).load_round(ledger.station, 1).record
    with ScriptedService(ledger, joined=True, live=is_live) as table:
        table.show_reading(1, "cards", make_card_reading(NEXT_HAND))
        table.show_reading(*DEALER, make_card_reading(NEXT_DEALER_HAND))
        for zone in (*table.config.get_spots(1), *table.config.get_spots(2)):
            is_staked = zone in [(1, "ante"), (1, "play")]
            table.show_reading(*zone, make_chip_reading(5) if is_staked else EMPTY)
        table.clear_table()
    first, second = table.stored
    keys = "cards", "wagers", "net", "sure"
    assert [first["seats"][0][key] for key in keys] == [settled["seats"][0][key] for key in keys]
    assert (first["dealer"], first["alerts"], second["alerts"]) == (settled["dealer"], [], [])
    assert (second["id"], sorted(second["seats"][0]["cards"])) == (2, NEXT_HAND.split())
    assert (second["seats"][0]["wagers"], second["seats"][0]["sure"]) == (
        {"ante": "25", "play": "25"},
        False,
    )


def test_voiding_a_settled_round_gives_one_notice_with_the_money_trail(ledger):
    with ScriptedService(ledger) as table:
        table.play_round()
        table.apply_entries(RoundVoided(), supervisor="supervisor")
    events = open_repository(ledger).load_round(ledger.station, 1).events
    final = [event.details for event in events if event.kind == "round"][-1]
    assert [notice["detail"] for notice in final["notices"]] == [
        "The round was voided: return 0, recover 20"
    ]
