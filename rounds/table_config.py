"""A profile and its rules, checked against each other."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.errors import InputError
from engine.registry import load_table_rules, resolve_rules_path
from engine.rules import Rules
from vision.profile.io import load_profile
from vision.profile.schema import CARDS, DEALER, Profile, ZoneKey

DEALER_ZONE = ZoneKey(None, DEALER)
SHARED_ZONE = ZoneKey(None, CARDS)


@dataclass(frozen=True, eq=False)
class TableConfig:
    profile: Profile
    rules: Rules

    @cached_property
    def zones(self) -> list[ZoneKey]:
        return [zone.key for zone in self.profile.zones]

    @cached_property
    def seats(self) -> list[int]:
        """Without chips and spots, a shared hand is reported as seat 1."""
        seats = sorted({zone.seat for zone in self.zones if zone.seat})
        return seats or ([1] if SHARED_ZONE in self.zones and not self.profile.chips else [])

    def get_hand_zone(self, seat: int) -> ZoneKey:
        is_shared = self.rules.must_share_hand or SHARED_ZONE in self.zones
        return SHARED_ZONE if is_shared else ZoneKey(seat, CARDS)

    def get_spots(self, seat: int) -> list[ZoneKey]:
        return [key for wager in self.rules.wagers if (key := ZoneKey(seat, wager)) in self.zones]

    def get_hand_sizes(self, zone: ZoneKey) -> range:
        return self.rules.dealer_sizes if zone == DEALER_ZONE else self.rules.hand_sizes

    def find_error(self) -> str | None:
        """Return the reason why the profile's zones do not match the rules, or None."""
        rules = self.rules
        shared = rules.must_share_hand or (rules.may_share_hand and SHARED_ZONE in self.zones)
        kinds = dict.fromkeys((DEALER, CARDS, *rules.wagers))
        for number, zone in enumerate(self.zones, 1):
            if zone.holds not in kinds:
                return f"zones[{number}].holds: {zone.holds!r} is not one of {', '.join(kinds)}"
            seatless = (
                shared
                if zone.holds == CARDS
                else zone == DEALER_ZONE or zone.holds not in rules.wagers
            )
            if seatless != (zone.seat is None):
                cause = "this zone belongs to no one seat" if seatless else "missing"
                return f"zones[{number}].seat: {cause}"
        if not self.seats:
            return "zones: there is no seat"
        required_zones = [DEALER_ZONE]
        mandatory_wagers = [w for w in (rules.required_wager, rules.decision_wager) if w]
        for seat in self.seats:
            required_zones.append(self.get_hand_zone(seat))
            if self.profile.chips:
                required_zones += [ZoneKey(seat, wager) for wager in mandatory_wagers]
                if not self.get_spots(seat):
                    return f"zones: seat {seat} has no spot for a wager"
        missing_zone = next((zone for zone in required_zones if zone not in self.zones), None)
        return None if missing_zone is None else f"zones: there is none for {missing_zone}"


def load_table_config(path: Path) -> TableConfig:
    profile = load_profile(path)
    config = TableConfig(profile, load_table_rules(resolve_rules_path(profile.rules, path.parent)))
    if error := config.find_error():
        raise InputError(f"{path}: {error}")
    return config
