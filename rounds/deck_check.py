"""Detects a deck spread for inspection, and checks it for missing and duplicate cards."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from engine.cards import DECK
from engine.round_json import Record
from rounds.session import TableSession
from vision.cards.deck_adaptation import load_deck_settings
from vision.geometry import Array, vector_length
from vision.image_reader import read_image
from vision.profile.scaling import scale_profile
from vision.profile.schema import Profile
from vision.video.frame import Frame

MIN_SPREAD_CARDS = 20
_SETTLE_DURATION_S = 1.0
# Two cameras may read opposite corners of one card.
_SAME_CARD_MM = 115


@dataclass(frozen=True)
class DeckCheck:
    card_count: int
    missing: tuple[str, ...]
    duplicates: tuple[str, ...]
    uncertain: tuple[str, ...]
    joker_count: int

    @property
    def is_complete(self) -> bool:
        return not (self.missing or self.duplicates or self.uncertain or self.joker_count)

    def to_record(self) -> Record:
        return {
            "seen": self.card_count,
            "missing": self.missing,
            "doubled": self.duplicates,
            "doubtful": self.uncertain,
            "jokers": self.joker_count,
        }


def check_deck(profile: Profile, frames: Mapping[int, Frame]) -> DeckCheck:
    cards: list[tuple[str | None, bool, Array | None]] = []
    for camera, frame in frames.items():
        pose, earlier = profile.cameras[camera].pose, list(cards)
        pose = pose and scale_profile(profile, camera, frame.size_px).cameras[camera].pose
        for card in read_image(frame.bgr, deck=load_deck_settings(profile.deck)).cards:
            position_mm = pose.to_pinhole().unproject_to_felt(card.position) if pose else None
            duplicate_indices = [
                n
                for n, (name, _, other_mm) in enumerate(earlier)
                if name == card.card
                and (
                    position_mm is None
                    or other_mm is None
                    or vector_length(other_mm - position_mm) < _SAME_CARD_MM
                )
            ]
            if duplicate_indices:
                name, sure, other_mm = cards[duplicate_indices[0]]
                cards[duplicate_indices[0]], earlier[duplicate_indices[0]] = (
                    (name, sure or card.is_confident, other_mm),
                    ("", sure, None),
                )
            else:
                cards.append((card.card, card.is_confident, position_mm))
    card_counts = Counter(name for name, _, _ in cards)
    confident_counts = Counter(name for name, sure, _ in cards if sure)
    return DeckCheck(
        card_count=len(cards),
        missing=tuple(card for card in DECK if not card_counts[card]),
        duplicates=tuple(card for card in DECK if confident_counts[card] > 1),
        uncertain=tuple(
            card for card in DECK if confident_counts[card] < min(2, card_counts[card])
        ),
        joker_count=card_counts[None],
    )


class DeckSpreadDetector:
    """Requests one deck check each time objects become stationary while no wager is placed."""

    def __init__(self) -> None:
        self._last_check_s = -float("inf")

    def is_check_due(self, session: TableSession) -> bool:
        if session.moving_zones or not session.observations:
            return False
        stationary_since_s = max(
            observation.time_s for observation in session.observations.values()
        )
        if (
            stationary_since_s <= self._last_check_s
            or session.time_s - stationary_since_s < _SETTLE_DURATION_S
        ):
            return False
        self._last_check_s = stationary_since_s
        readings = [
            observation.reading
            for observation in session.observations.values()
            if observation.reading
        ]
        if any(seat.seat.wagers for seat in session.current.report.seats):
            return False
        return any(reading.cards or not reading.is_unobstructed for reading in readings)
