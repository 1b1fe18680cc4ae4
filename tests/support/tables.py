"""A `TableSession` driven by scripted readings, for testing the code after the vision stage."""

from engine.registry import SHIPPED_RULES, load_rules
from rounds.session import TableSession
from rounds.table_config import TableConfig
from vision.profile.schema import Profile, ZoneKey
from vision.readings import CardObservation, StackObservation, ZoneReading
from vision.zones.tracker import ZoneObservation

DEALER = ZoneKey(None, "dealer")
DEALER_HAND = "2c 3d 4h 9s 9c Jd Kh"
WINNER = "5c 6d 7h 8s Qc Qd Ah"
EMPTY = ZoneReading()
BACKS = ZoneReading(face_down=True)
ARM = ZoneReading(is_unobstructed=False)


def build_profile_settings(rules, seats=(1, 2), shares_hand=False):
    keys = [{"holds": "dealer"}, *[{"holds": "cards"}] * shares_hand]
    keys += [
        {"seat": seat, "holds": holds}
        for seat in seats
        for holds in (*["cards"] * (not shares_hand), *load_rules(SHIPPED_RULES[rules]).wagers)
    ]
    square = [(0, 0), (90, 0), (90, 90), (0, 90)]
    return {
        "rules": rules,
        "chips": [{"colour": "red", "value": 5}, {"colour": "green", "value": 25}],
        "zones": [
            key | {"outline_px": [[x + 100 * n, y] for x, y in square]}
            for n, key in enumerate(keys)
        ],
    }


def make_card_reading(text, **fields):
    """A question mark makes a card unsure."""
    return ZoneReading(
        cards=tuple(CardObservation(card[:2], "?" not in card) for card in text.split()), **fields
    )


def make_chip_reading(count, sure=True, **fields):
    return ZoneReading(stacks=(StackObservation(("red",) * count, sure),), **fields)


def make_likely_chip_reading(count, **flags):
    return ZoneReading(stacks=(StackObservation(("red",) * count, False, is_likely=True, **flags),))


class ScriptedTable:
    def __init__(self, name="straights", rules=None, joined=False, **layout):
        self.config = TableConfig(
            Profile.model_validate(build_profile_settings(name, **layout)),
            rules or load_rules(SHIPPED_RULES[name]),
        )
        self.session, self.time_s = TableSession(self.config), 0.0
        if not joined:
            self.clear_table()

    def advance_time(self, seconds=1.0):
        self.time_s += seconds
        self.session.advance_time(self.time_s)

    def show_reading(self, seat, holds, reading):
        self.session.apply_observation(ZoneObservation(ZoneKey(seat, holds), self.time_s, None))
        if reading:
            self.session.apply_observation(
                ZoneObservation(ZoneKey(seat, holds), self.time_s, reading)
            )
        self.advance_time(0.05)

    def clear_table(self):
        for zone in sorted(self.config.zones, key=lambda zone: not zone.for_cards):
            self.show_reading(*zone, EMPTY)
        self.advance_time()

    def deal_cards(self, seats=(1,)):
        for seat in seats:
            self.show_reading(seat, "cards", BACKS)
        self.show_reading(*DEALER, BACKS)

    def play_to_showdown(self, dealer=DEALER_HAND, seats=(1,), play=2):
        """Each seat bets 10 and plays."""
        for seat in seats:
            self.show_reading(seat, "ante", make_chip_reading(2))
        self.deal_cards(seats)
        for seat in seats:
            self.show_reading(seat, "play", make_chip_reading(play) if play else EMPTY)
        self.show_reading(*DEALER, make_card_reading(dealer))
        return self

    def apply_entries(self, *entries):
        for entry in entries:
            self.session.apply_entry(self.session.report.number, entry)

    def get_seat(self, number=1):
        return self.session.report.seats[number - 1]

    @property
    def alerts(self):
        return [(alert.kind, alert.seat) for alert in self.session.report.alerts]
