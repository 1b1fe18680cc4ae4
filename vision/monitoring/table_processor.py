"""Merges the cameras of a table into one stream of observations for each zone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from vision.fusion import fuse_cameras
from vision.geometry import compute_jacobian
from vision.monitoring.camera_processor import MAX_FRAME_GAP_S, CameraProcessor
from vision.monitoring.events import CameraEvent, CameraStatusChanged, FrameGap
from vision.monitoring.health import HEALTH_INTERVAL_S
from vision.profile.schema import Profile, Zone, ZoneKey
from vision.readings import ZoneReading
from vision.video.frame import CameraOutage, Frame
from vision.zones.rectification import create_zone_transform
from vision.zones.tracker import ZoneObservation, list_readable_zones

# Of the zone's own camera's resolution on the felt, for another camera's view to be worth reading.
_MIN_RELATIVE_RESOLUTION = 0.75
# From higher, chip edges are too thin to count; from lower, stacks hide the spots behind them.
_CHIP_ELEVATION_RANGE_RAD = np.radians([25, 66])
# How far the clocks of two cameras may differ, when motion in one shows that another is frozen.
_CLOCK_TOLERANCE_S = 0.7
# A zone hidden from its own camera for longer than an arm takes to pass is read by another.
_BLOCKED_DURATION_S = 1.0


def _can_share(profile: Profile, zone: Zone, camera: int) -> bool:
    """Whether the zero-based `camera` sees all of another camera's `zone`, well enough to read."""
    pose, own_pose = profile.cameras[camera].pose, profile.cameras[zone.camera - 1].pose
    if pose is None or own_pose is None or zone.camera == camera + 1:
        return False
    pinhole, centre_mm = pose.to_pinhole(), zone.outline.mean(0)
    resolution, own_resolution = (
        np.linalg.norm(compute_jacobian(each.plane_homography(), centre_mm), -2)
        for each in (pinhole, own_pose.to_pinhole())
    )
    lowest_rad, highest_rad = _CHIP_ELEVATION_RANGE_RAD
    if resolution < _MIN_RELATIVE_RESOLUTION * own_resolution or not (
        zone.key.for_cards or lowest_rad < pinhole.elevation_rad(centre_mm) < highest_rad
    ):
        return False
    transform = create_zone_transform(profile, zone.model_copy(update={"camera": camera + 1}))
    outline_px = transform.to_camera_px(transform.motion_outline_px)
    return bool(np.all((outline_px >= 0) & (outline_px < pose.size_px)))


class TableProcessor:
    """Each zone has a leading camera: its own, or another while its own is faulty or blocked.

    The leader says when the zone moves. Other cameras add evidence to the leader's reading: for a
    spot always, and for a card zone only while that reading is uncertain.
    """

    def __init__(self, profile: Profile, is_live: bool = False) -> None:
        indices = range(len(profile.cameras))
        self._cameras_by_zone = {
            zone.key: [zone.camera - 1, *(n for n in indices if _can_share(profile, zone, n))]
            for zone in list_readable_zones(profile)
        }
        self._shared_zones = [
            [key for key, cameras in self._cameras_by_zone.items() if index in cameras[1:]]
            for index in indices
        ]
        self._processors = [
            CameraProcessor(profile, index, is_live, self._shared_zones[index]) for index in indices
        ]
        self._shared_keys = [key for key, each in self._cameras_by_zone.items() if len(each) > 1]
        self._leaders = {key: cameras[0] for key, cameras in self._cameras_by_zone.items()}
        self._views: dict[tuple[ZoneKey, int], ZoneObservation] = {}
        self._reported: dict[ZoneKey, ZoneReading | None] = {}
        # For each camera, how much footage the others have delivered since its last frame.
        self._silences_s = [0.0 for _ in indices]
        self._time_s = self._last_check_s = -np.inf
        for key in self._cameras_by_zone:
            self._update_idle_zones(key)

    def process_frame(self, frame: Frame | CameraOutage) -> Iterator[CameraEvent]:
        for outage in self._find_stalled_cameras(frame):
            yield from self._merge_events(outage)
        yield from self._merge_events(frame)
        if frame.time_s - self._last_check_s >= HEALTH_INTERVAL_S:
            self._last_check_s = frame.time_s
            self._confirm_freezes()
            changed = [key for key in self._shared_keys if self._update_leader(key)]
            yield from self._report_changes(changed, frame.time_s)

    def _find_stalled_cameras(self, frame: Frame | CameraOutage) -> Iterator[CameraOutage]:
        """A pause of every camera, or of this process, does not count."""
        elapsed_s = min(max(frame.time_s - self._time_s, 0), HEALTH_INTERVAL_S)
        self._time_s = max(self._time_s, frame.time_s)
        for index, processor in enumerate(self._processors):
            previous_s = self._silences_s[index]
            self._silences_s[index] = 0 if index == frame.camera else previous_s + elapsed_s
            has_timed_out = previous_s <= MAX_FRAME_GAP_S < self._silences_s[index]
            if has_timed_out and processor.last_frame_s is not None and not processor.fault:
                yield CameraOutage(index, frame.time_s, "it has stopped sending frames")

    def _confirm_freezes(self) -> None:
        """A camera that repeats its image while another sees motion in a shared zone is frozen."""
        for index, processor in enumerate(self._processors):
            detector = processor.health_monitor.freeze_detector
            if processor.last_frame_s is None or not detector.is_repeating:
                continue
            start_s = detector.last_change_s + _CLOCK_TOLERANCE_S
            end_s = processor.last_frame_s - _CLOCK_TOLERANCE_S
            for key, cameras in self._cameras_by_zone.items():
                for other in cameras if index in cameras else ():
                    tracker = self._processors[other].zone_tracker.trackers.get(key)
                    if other != index and tracker and start_s < tracker.large_motion_s < end_s:
                        detector.confirm_freeze()

    def _merge_events(self, frame: Frame | CameraOutage) -> Iterator[CameraEvent]:
        camera = frame.camera
        for event in self._processors[camera].process_frame(frame):
            match event:
                case ZoneObservation(key):
                    self._views[key, camera] = event
                    if event.reading and event.reading.is_unobstructed:
                        self._update_leader(key)
                    if camera == self._leaders[key]:
                        yield self._fuse_views(key, event.time_s)
                    elif event.reading:
                        yield from self._report_changes([key], event.time_s)
                case FrameGap():
                    yield replace(event, zones=self._list_led_zones(camera))
                case CameraStatusChanged():
                    yield from self._change_status(event)
                case _:
                    yield event

    def _list_led_zones(self, camera: int) -> tuple[ZoneKey, ...]:
        return tuple(key for key, leader in self._leaders.items() if leader == camera)

    def _list_working_cameras(self, key: ZoneKey) -> list[int]:
        processors = ((index, self._processors[index]) for index in self._cameras_by_zone[key])
        return [n for n, each in processors if each.last_frame_s is not None and not each.fault]

    def _update_leader(self, key: ZoneKey) -> bool:
        """Return whether the zone's leading camera changed."""
        previous, working = self._leaders[key], self._list_working_cameras(key)
        leader = working[0] if working else self._cameras_by_zone[key][0]
        trackers = {n: self._processors[n].zone_tracker.trackers.get(key) for n in working}
        blocked_s = self._time_s - _BLOCKED_DURATION_S
        if (tracker := trackers.get(leader)) and tracker.visible_s < blocked_s:
            stationary = (
                index
                for index, other in trackers.items()
                if index != leader and other and (index == previous or other.moved_s < blocked_s)
            )
            leader = next(stationary, leader)
        self._leaders[key] = leader
        return leader != previous

    def _change_status(self, event: CameraStatusChanged) -> Iterator[CameraEvent]:
        """Expire the camera's evidence, and move its zones to or from other cameras."""
        keys = [key for key, cameras in self._cameras_by_zone.items() if event.camera in cameras]
        for key in keys:
            self._views.pop((key, event.camera), None)
            self._update_leader(key)
        unobserved = (key for key in keys if not self._list_working_cameras(key))
        yield replace(event, zones=tuple(unobserved))
        yield from self._report_changes(keys, event.time_s)

    def _report_changes(self, keys: Iterable[ZoneKey], time_s: float) -> Iterator[ZoneObservation]:
        for key in keys:
            previous = self._reported.get(key)
            if (observation := self._fuse_views(key, time_s)).reading != previous:
                yield observation

    def _fuse_views(self, key: ZoneKey, time_s: float) -> ZoneObservation:
        leader, own_camera = self._leaders[key], self._cameras_by_zone[key][0]
        view = self._views.get((key, leader)) or ZoneObservation(key, time_s, None)
        if reading := view.reading:
            if leader != own_camera:
                reading = reading.without_outlines()
            others = [
                other.reading
                for index in self._list_working_cameras(key)
                if index != leader and (other := self._views.get((key, index))) and other.reading
            ]
            if reading.is_uncertain or not key.for_cards:
                reader = self._processors[leader].zone_tracker.get_reader(key)
                reading = fuse_cameras(reading, others, reader.min_sure_probability)
        self._reported[key] = reading
        self._update_idle_zones(key)
        return replace(view, time_s=time_s, reading=reading)

    def _update_idle_zones(self, key: ZoneKey) -> None:
        view = self._views.get((key, self._leaders[key]))
        reading = view and view.reading
        is_uncertain = reading and reading.is_unobstructed and reading.is_uncertain
        for index in self._cameras_by_zone[key]:
            idle_zones = self._processors[index].zone_tracker.idle_zones
            is_needed = index in (self._leaders[key], self._cameras_by_zone[key][0])
            if is_needed or is_uncertain or not key.for_cards:
                idle_zones.discard(key)
            else:
                idle_zones.add(key)
