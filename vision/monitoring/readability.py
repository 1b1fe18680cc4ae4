"""Detects that a camera's zones cannot be read, whatever the cause, from the readings."""

from collections.abc import Mapping

from vision.monitoring.health import CameraFault
from vision.profile.schema import ZoneKey
from vision.readings import ZoneReading
from vision.zones.zone_tracker import ZoneTracker

# No dealer's or player's arms hide so much of a table for so long.
_OBSCURED_DURATION_S, _OBSCURED_FRACTION = 6.0, 2 / 3
# One white object in a card zone can be a napkin; an unread hand at each of two is a fault.
_MIN_ILLEGIBLE_ZONE_COUNT = 2
_ILLEGIBLE_DURATION_S = 0.7
_MIN_MIRROR_CARD_COUNT = 2


class ReadabilityMonitor:
    def __init__(self) -> None:
        self._is_mirrored = self._is_obscured = False
        self._illegible_zones: set[ZoneKey] = set()
        self._last_check_s: float | None = None
        self._resumed_s = 0.0

    @property
    def fault(self) -> CameraFault | None:
        if self._is_mirrored:
            return CameraFault.MIRRORED
        if self._is_obscured:
            return CameraFault.OBSCURED
        is_illegible = len(self._illegible_zones) >= _MIN_ILLEGIBLE_ZONE_COUNT
        return CameraFault.ILLEGIBLE if is_illegible else None

    def add_reading(self, reading: ZoneReading) -> None:
        if (
            sum(card.sure or reading.is_mirrored for card in reading.cards)
            >= _MIN_MIRROR_CARD_COUNT
        ):
            self._is_mirrored = reading.is_mirrored

    def check_zones(self, time_s: float, trackers: Mapping[ZoneKey, ZoneTracker]) -> None:
        """Call this several times a second while the camera's frames are usable."""
        if self._last_check_s is None or time_s - self._last_check_s > _ILLEGIBLE_DURATION_S:
            self._resumed_s = time_s
        self._last_check_s = time_s
        hidden_count = sum(
            time_s - max(tracker.visible_s, self._resumed_s) > _OBSCURED_DURATION_S
            for tracker in trackers.values()
        )
        self._is_obscured = hidden_count > _OBSCURED_FRACTION * len(trackers)
        for key, tracker in trackers.items():
            if not (tracker.reading and tracker.reading.is_unobstructed):
                continue
            if not tracker.reading.has_unread_cards:
                self._illegible_zones.discard(key)
            elif time_s - tracker.moved_s >= _ILLEGIBLE_DURATION_S:
                self._illegible_zones.add(key)
