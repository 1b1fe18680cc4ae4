"""Tracks motion in one camera's zones, and reads each zone once it is stationary."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from vision.geometry import Array
from vision.normalisation.normalised_frame import NormalisedFrame
from vision.normalisation.white_balance import estimate_white_gains, find_calibrated_white
from vision.profile.scaling import FrameMismatchError
from vision.profile.schema import Profile, Zone, ZoneKey
from vision.readings import CardObservation, ZoneReading
from vision.video.frame import Frame
from vision.zones.base_reader import ZoneReader
from vision.zones.card_reader import CardZoneReader
from vision.zones.chip_reader import ChipZoneReader
from vision.zones.zone_tracker import MAX_AVERAGED_FRAME_COUNT, ZoneTracker

_FELT_COLOUR_INTERVAL_S = 5.0
_BACKGROUND_SETTLE_DURATION_S = 0.3
# With no background yet, what reaches into a zone like an arm is print only after this long.
_LARGE_PRINT_SETTLE_DURATION_S = 5.0
_MIN_PRINT_CORRELATION = 0.9
# Bold lettering on a spot can blur into one blob of up to this area.
_MAX_CAPTION_MM2 = 1500


@dataclass(frozen=True)
class ZoneObservation:
    """A zone's confirmed reading, or None when motion starts in it."""

    zone: ZoneKey
    time_s: float
    reading: ZoneReading | None
    stationary_since_s: float = 0.0


def list_readable_zones(profile: Profile) -> list[Zone]:
    """Return the zones to read, card zones first. Spots are not read if there are no chips."""
    zones = (zone for zone in profile.zones if zone.key.for_cards or profile.chips)
    return sorted(zones, key=lambda zone: not zone.key.for_cards)


class CameraZoneTracker:
    """Reads the zones of the zero-based `camera`, and other cameras' `shared_zones`."""

    def __init__(
        self, profile: Profile, camera: int, shared_zones: Collection[ZoneKey] = ()
    ) -> None:
        self._camera_index, self._camera = camera, profile.cameras[camera]
        zones = tuple(
            zone.model_copy(update={"camera": camera + 1}) if zone.key in shared_zones else zone
            for zone in profile.zones
        )
        profile = profile.model_copy(update={"zones": zones})
        self._readers: dict[ZoneKey, ZoneReader] = {
            zone.key: (CardZoneReader if zone.key.for_cards else ChipZoneReader)(profile, zone)
            for zone in list_readable_zones(profile)
            if zone.camera == camera + 1
        }
        self._own_zones = self._readers.keys() - shared_zones
        self.trackers: dict[ZoneKey, ZoneTracker] = {}
        # Zones whose motion is tracked, but which are not read.
        self.idle_zones: set[ZoneKey] = set()
        self.has_colour = True  # backgrounds and the white balance are learned only in colour
        self._calibrated_white = find_calibrated_white(profile)
        self._white_gains: Array | None = None
        self.felt_colour: Array = np.zeros(3)
        self._felt_colour_s = -np.inf
        self._size_px: tuple[int, int] | None = None
        self._surround_mask: Array = np.zeros(0, np.uint8)
        self._calibration_luma: Array | None = None
        self._frames = deque[NormalisedFrame](maxlen=MAX_AVERAGED_FRAME_COUNT)
        self._last_hands: dict[ZoneKey, ZoneReading] = {}
        self._background_attempts: dict[ZoneKey, tuple[ZoneReading, bool]] = {}

    def get_reader(self, key: ZoneKey) -> ZoneReader:
        return self._readers[key]

    def copy_state(self, other: CameraZoneTracker) -> None:
        """Keep what `other` has learned, after the camera's pose or frame size has changed."""
        self._white_gains = other._white_gains
        for key, reader in self._readers.items():
            reader.copy_background(other._readers[key])

    def invalidate_readings(self, time_s: float) -> Iterator[ZoneObservation]:
        """Invalidate every reading until its zone is read again."""
        self._felt_colour_s = -np.inf
        for key, tracker in self.trackers.items():
            if tracker.reading:
                yield ZoneObservation(key, time_s, None)
            tracker.invalidate_reading()

    def process_frame(self, frame: Frame | NormalisedFrame) -> Iterator[ZoneObservation]:
        if isinstance(frame, Frame):
            frame = NormalisedFrame.from_frame(frame)
        if frame.source.size_px != self._size_px:
            self.check_frame_size(frame.source.size_px)
            self._create_trackers(frame)
        if self._white_gains is not None and self.has_colour:
            frame = replace(frame, white_gains=self._white_gains)
        self._frames.append(frame)
        if self.trackers and frame.time_s - self._felt_colour_s > _FELT_COLOUR_INTERVAL_S:
            # Most pixels along the zones' outlines are felt, whatever the zones contain.
            self.felt_colour = np.median(frame.downscaled_bgr[self._surround_mask > 0], axis=0)
            self._felt_colour_s = frame.time_s
        # Card zones come first, and a new hand defers the wagers to the next frame.
        new_cards: list[CardObservation] = []
        for key, tracker in self.trackers.items():
            previous = tracker.reading
            is_idle = key in self.idle_zones and tracker.reader.has_background
            may_read = not is_idle and (key.for_cards or not new_cards)
            tracker.process_frame(self._frames, self.felt_colour, may_read)
            if (reading := tracker.reading) is not previous:
                if reading and reading.cards and reading != self._last_hands.get(key):
                    new_cards += reading.cards
                    self._last_hands[key] = reading
                yield ZoneObservation(key, frame.time_s, reading, tracker.moved_s)
        if self.has_colour:
            self._update_backgrounds(self._frames)
            if (gains := estimate_white_gains(new_cards, self._calibrated_white)) is not None:
                self._white_gains = gains * (1 if self._white_gains is None else self._white_gains)
                self.scale_lighting(gains)

    def scale_lighting(self, gains: Array) -> None:
        """Prepare for frames whose blue, green and red are multiplied by `gains`."""
        self._felt_colour_s = -np.inf
        self._frames.clear()
        for tracker in self.trackers.values():
            tracker.reader.scale_background(gains)
            tracker.request_reading()

    def check_frame_size(self, size_px: tuple[int, int]) -> None:
        """Raise FrameMismatchError unless the zones can be read from frames of `size_px`."""
        (width, height), number = size_px, self._camera_index + 1
        expected = self._camera.frame_size_px or self._size_px or size_px
        if size_px != expected:
            raise FrameMismatchError(
                f"camera {number} gives {width}x{height} frames, "
                f"but its zones were marked on {expected[0]}x{expected[1]}"
            )
        for key, reader in self._readers.items():
            outline = reader.transform.to_camera_px(reader.transform.outline_px)
            if key in self._own_zones and np.any((outline < -1) | (outline > size_px)):
                raise FrameMismatchError(
                    f"the zone {key} is not all inside camera {number}'s {width}x{height} frame"
                )

    def _create_trackers(self, frame: NormalisedFrame) -> None:
        self._size_px, shape = frame.source.size_px, frame.downscaled_luma.shape
        canvas = np.zeros((*frame.source.luma.shape, 3), np.uint8)
        self.trackers = {
            key: ZoneTracker(reader, canvas, frame) for key, reader in self._readers.items()
        }
        zones, kernel = np.zeros(shape, np.uint8), np.ones((13, 13), np.uint8)
        for tracker in self.trackers.values():
            zones[tracker.box] |= tracker.mask
        self._surround_mask = cv2.dilate(zones, kernel) - cv2.erode(zones, kernel, borderValue=(0,))
        if (image := self._camera.reference_image) is not None:
            self._calibration_luma = cv2.resize(image, shape[::-1], interpolation=cv2.INTER_AREA)

    def _update_backgrounds(self, frames: Sequence[NormalisedFrame]) -> None:
        """Offer each new empty reading's image to its reader as the background."""
        frame = frames[-1]
        for key, tracker in self.trackers.items():
            reading, stationary_s = tracker.reading, frame.time_s - tracker.moved_s
            if reading is None or stationary_s < _BACKGROUND_SETTLE_DURATION_S:
                continue
            accepts_print = not tracker.reader.has_background and self._may_be_print(tracker, frame)
            attempt = self._background_attempts.get(key)
            if attempt and attempt[0] is reading and attempt[1] >= accepts_print:
                continue
            self._background_attempts[key] = reading, accepts_print
            if reading.is_empty and (reading.is_unobstructed or accepts_print):
                image, _ = tracker.average_frames(frames)
                is_stored = tracker.reader.update_background(image, self.felt_colour, accepts_print)
                if is_stored and (reading.unknown_objects or not reading.is_unobstructed):
                    tracker.request_reading()

    def _may_be_print(self, tracker: ZoneTracker, frame: NormalisedFrame) -> bool:
        """Whether all that an empty zone shows may become its first background.

        The calibration image decides. Without one, print is what a table shows when it is first
        empty, except on a spot whose counterparts at other seats are plain.
        """
        if not (tracker.reading and tracker.reading.is_empty):
            return False
        if self._calibration_luma is not None:
            luma, expected = frame.downscaled_luma[tracker.box], self._calibration_luma[tracker.box]
            correlation = cv2.matchTemplate(luma, expected, cv2.TM_CCOEFF_NORMED)
            return bool(correlation[0, 0] > _MIN_PRINT_CORRELATION)
        key = tracker.reader.zone.key
        area_mm2 = sum(each.area_mm2 for each in tracker.reading.unknown_objects)
        if area_mm2 > _MAX_CAPTION_MM2 and not key.for_cards:
            same_spots = (other for k, other in self.trackers.items() if k.holds == key.holds)
            if sum(other.reading == ZoneReading() for other in same_spots) > 1:
                return False
        is_like_arm = not (tracker.reading.is_unobstructed or tracker.reading.unknown_objects)
        if is_like_arm and frame.time_s - tracker.moved_s < _LARGE_PRINT_SETTLE_DURATION_S:
            return False
        readings = (self.trackers[key].reading for key in self._own_zones)
        return all(reading and reading.is_empty for reading in readings)
