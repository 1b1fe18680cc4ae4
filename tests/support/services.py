"""A `TableService` driven by scripted readings."""

import numpy as np

from engine.registry import SHIPPED_RULES, load_rules
from ledger.repository import RoundRepository
from ledger.users import Role, User
from rounds.table_config import TableConfig
from service.table.table_service import TableService
from tests.support.tables import (
    WINNER,
    ScriptedTable,
    build_profile_settings,
    make_card_reading,
    make_chip_reading,
)
from vision.profile.schema import Profile, ZoneKey
from vision.video.frame import Frame
from vision.zones.tracker import ZoneObservation

SURVEILLANCE_USER = User("watcher", Role.SURVEILLANCE)


def build_table_config(rules="straights", seats=(1, 2), **profile):
    settings = build_profile_settings(rules, seats) | profile
    return TableConfig(Profile.model_validate(settings), load_rules(SHIPPED_RULES[rules]))


def open_repository(ledger):
    return RoundRepository(ledger, SURVEILLANCE_USER)


class ScriptedService(ScriptedTable):
    """With `records_video`, a small image is recorded on each `advance_time`."""

    def __init__(self, ledger, config=None, joined=False, records_video=False, live=False):
        self.config, self.time_s, self.stored, self._records_video = (
            config or build_table_config(),
            0.0,
            [],
            records_video,
        )
        self.service = TableService(
            ledger, self.config, self.stored.append, live=live, record_video=records_video
        )
        if not joined:
            self.clear_table()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for sink in self.service.video_sinks:
            sink.close_segment()
        self.service.__exit__()

    @property
    def session(self):
        return self.service.session

    def advance_time(self, seconds=1.0):
        self.time_s += seconds
        self.service.apply_camera_events(self.time_s, [])
        for sink in self.service.video_sinks:
            image = np.full((48, 64, 3), int(self.time_s * 9) % 255, np.uint8)
            sink.encode_frame(Frame.from_bgr(0, self.time_s, image))

    def show_reading(self, seat, holds, reading):
        readings = [None, reading] if reading else [None]
        self.service.apply_camera_events(
            self.time_s, [ZoneObservation(ZoneKey(seat, holds), self.time_s, r) for r in readings]
        )
        self.advance_time(0.05)

    def apply_entries(self, *entries, supervisor=None):
        for entry in entries:
            self.service.apply_entry(self.session.report.number, entry, supervisor, "a reason")

    def play_round(self, hand=WINNER, seat=1, **options):
        """Play a whole round and return its stored record."""
        self.play_to_showdown(seats=(seat,), **options)
        self.show_reading(seat, "cards", make_card_reading(hand))
        self.pay_seat(seat)
        self.clear_table()
        return self.stored[-1]

    def pay_seat(self, seat):
        if result := self.get_seat(seat).result:
            self.show_reading(
                seat,
                "ante",
                make_chip_reading(2, tokes=make_chip_reading(result.payout // 500).stacks),
            )
