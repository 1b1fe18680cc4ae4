"""Rounds as text."""

from feltsight.output import print_round


def test_a_seat_without_wagers_shows_whose_cards_win(capsys):
    common = {"wagers": {}, "net": {}, "sure": False}
    seats = [
        common | {"seat": 1, "cards": ["Ah", "2d"], "winner": "player", "cards_sure": True},
        common | {"seat": 2, "cards": ["3h"], "winner": None, "cards_sure": False},
    ]
    record = {"dealer": ["Kc", "Kd"], "seats": seats, "alerts": [], "void": False}
    print_round(record | {"other_cards": ["5s"]}, 1, False)
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()] == [
        "Round 1 dealer Kc Kd",
        "Seat 1 WIN Ah 2d",
        "Seat 2 OPEN 3h UNSURE",
        "Other cards: 5s",
    ]
