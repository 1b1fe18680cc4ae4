"""Converts one camera's frames into zone observations and status events."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from vision.geometry import Array, vector_length
from vision.monitoring.drift import DriftDetector
from vision.monitoring.events import CameraEvent, CameraShifted, CameraStatusChanged, FrameGap
from vision.monitoring.frame_fitter import FrameFitter
from vision.monitoring.health import HEALTH_INTERVAL_S, CameraFault, HealthMonitor, is_monochrome
from vision.monitoring.readability import ReadabilityMonitor
from vision.normalisation.normalised_frame import DOWNSCALED_WIDTH_PX, NormalisedFrame
from vision.normalisation.normaliser import FrameNormaliser
from vision.profile.scaling import FrameMismatchError, scale_profile
from vision.profile.schema import Profile, ZoneKey
from vision.video.frame import CameraOutage, Frame, downscale_image
from vision.zones.tracker import CameraZoneTracker

MAX_FRAME_GAP_S = 2.0
_DRIFT_INTERVAL_S = 0.5
# With no sign of movement, drift is still checked this often, and at every chance for this long
# after the start, which shows which landmarks are stable.
_IDLE_DRIFT_INTERVAL_S = 3.0
# With these fractions of the edges lost, drift is checked at once, and reading is suspended.
_SUSPECT_EDGE_FRACTION, _UNREGISTERED_EDGE_FRACTION = 0.3, 0.65
# An occlusion shorter than this (a sleeve passing the lens) suspends reading without an alarm.
_FAULT_DEBOUNCE_S = 0.7
_DEBOUNCED_FAULTS = CameraFault.DARK, CameraFault.COVERED
# A stabiliser's offset is a shift, and not vibration, once it has been constant for this long.
_STEADY_OFFSET_S = 1.0
_MIN_REPORTED_SHIFT_PX = 2.0
# Frames this much brighter than the reference for this long replace it, and are not darkened.
_MAX_BRIGHTNESS, _BRIGHTENING_DURATION_S = 1.3, 1.0


class CameraProcessor:
    """Normalises each frame, checks the camera's health and reads its zones."""

    def __init__(
        self,
        profile: Profile,
        camera: int,
        is_live: bool = False,
        shared_zones: Collection[ZoneKey] = (),
    ) -> None:
        """Unless `is_live`, a first frame that does not fit raises FrameMismatchError.

        `shared_zones` are other cameras' zones that this one reads too.
        """
        self._profile, self._camera_index, self._is_live = profile, camera, is_live
        self._shared_zones = shared_zones
        self.zone_tracker = CameraZoneTracker(profile, camera, shared_zones)
        self.health_monitor = HealthMonitor(is_live)
        self._readability_monitor = ReadabilityMonitor()
        self._drift_detector = DriftDetector(profile, camera)
        self._fitter: FrameFitter | None = None
        self._normaliser: FrameNormaliser | None = None
        self.fault: str | None = None  # as last reported
        self._image_fault: CameraFault | None = None
        self._drift_fault: CameraFault | None = None
        self._is_monochrome = self._has_grey_reference = False
        self.last_frame_s: float | None = None
        self._last_dim_s = 0.0
        self._start_s = self._last_healthy_s = self._steady_since_s = math.inf
        self._last_health_check_s = self._last_drift_check_s = -math.inf
        self._steady_offset_px = self._reported_offset_px = np.zeros(2)

    def process_frame(self, frame: Frame | CameraOutage) -> Iterator[CameraEvent]:
        time_s, last_frame_s = frame.time_s, self.last_frame_s
        if isinstance(frame, CameraOutage):
            yield from self._report_status(time_s, str(frame))
            return
        if last_frame_s is None:
            self._start_s = self._last_healthy_s = time_s
        elif not self.fault and (frame.follows_gap or time_s - last_frame_s > MAX_FRAME_GAP_S):
            yield FrameGap(self._camera_index, time_s)
            yield from self._invalidate_readings(time_s)
        self.last_frame_s = time_s
        try:
            if self._fitter is None or frame.size_px != self._fitter.source_size_px:
                yield from self._adapt_to_size(frame)
        except FrameMismatchError as error:
            if last_frame_s is None and not self._is_live:
                raise
            yield from self._report_status(time_s, str(error).capitalize())
            return
        assert self._fitter
        yield from self._process_fitted_frame(self._fitter.fit_frame(frame))

    def _process_fitted_frame(self, source: Frame) -> Iterator[CameraEvent]:
        time_s = source.time_s
        if self._normaliser:
            frame = self._normaliser.normalise_frame(source)
        else:
            frame = NormalisedFrame.from_frame(source)
        if time_s - self._last_health_check_s >= HEALTH_INTERVAL_S - 1e-3 or not self._normaliser:
            yield from self._check_health(frame)
        fault = self._image_fault or self._drift_fault
        if fault and not (
            fault in _DEBOUNCED_FAULTS and time_s - self._last_healthy_s <= _FAULT_DEBOUNCE_S
        ):
            yield from self._report_fault(time_s, fault)
            return
        if not (fault or self._drift_detector.is_pending):
            if self._normaliser is None or (self._has_grey_reference and not self._is_monochrome):
                frame = replace(frame, colour_reference=None)
                self._normaliser = FrameNormaliser(frame)
                self._has_grey_reference = self._is_monochrome
            frame = self._follow_brightening(frame)
            self._normaliser.update_reference(frame)
            if frame.lost_edge_fraction < _UNREGISTERED_EDGE_FRACTION:
                yield from self._report_offset(time_s, frame.offset_px)
                yield from self._read_zones(frame)
                return
        # The image may be faulty: reading is suspended until the checks have decided.
        yield from self._invalidate_readings(time_s)
        if self._readability_monitor.fault:
            yield from self._report_fault(time_s, self._readability_monitor.fault)

    def _follow_brightening(self, frame: NormalisedFrame) -> NormalisedFrame:
        """Replace a dim reference, as from before the exposure settled or the lights came on."""
        if frame.brightness < _MAX_BRIGHTNESS or self._is_monochrome:
            self._last_dim_s = frame.time_s
        if frame.time_s - self._last_dim_s < _BRIGHTENING_DURATION_S:
            return frame
        luma = downscale_image(frame.luma, DOWNSCALED_WIDTH_PX)
        bright = NormalisedFrame(
            frame.source, luma, frame.offset_px.round(), frame.roll_rad, noise=frame.noise
        )
        new, old = (np.median(each.downscaled_bgr, axis=(0, 1)) + 1 for each in (bright, frame))
        self.zone_tracker.scale_lighting(new / old)
        self._normaliser, self._last_dim_s = FrameNormaliser(bright), frame.time_s
        return bright

    def _read_zones(self, frame: NormalisedFrame) -> Iterator[CameraEvent]:
        fault = self._readability_monitor.fault
        self.zone_tracker.has_colour = not self._is_monochrome
        if self._is_monochrome:
            fault, frame = CameraFault.MONOCHROME, replace(frame, colour_reference=None)
        yield from self._report_fault(frame.time_s, fault)
        is_verified = frame.time_s == self._last_drift_check_s
        if not fault and (is_verified or frame.lost_edge_fraction <= _SUSPECT_EDGE_FRACTION):
            self._last_healthy_s = frame.time_s
        for observation in self.zone_tracker.process_frame(frame):
            reading = observation.reading
            if reading:
                self._readability_monitor.add_reading(reading)
            if reading and (fault or self._readability_monitor.fault):
                # Without colour, a chip can be as dark as the felt: an empty spot is unknown too.
                is_visible = observation.zone.for_cards or not self._is_monochrome
                is_visible &= reading.is_unobstructed
                reading = replace(reading.mark_uncertain(), is_unobstructed=is_visible)
            yield replace(observation, reading=reading)

    def _adapt_to_size(self, frame: Frame) -> Iterator[CameraEvent]:
        """Scale the profile to `frame`, which is the first or has a new size."""
        camera, previous = self._profile.cameras[self._camera_index], self._fitter
        marked_size_px = camera.frame_size_px or (previous.size_px if previous else frame.size_px)
        fitter = FrameFitter(frame, marked_size_px)
        if fitter.size_px == marked_size_px:
            self.zone_tracker.check_frame_size(fitter.size_px)
        else:
            profile = scale_profile(
                self._profile, self._camera_index, fitter.size_px, marked_size_px
            )
            yield from self._replace_profile(frame.time_s, profile)
            self._drift_detector.change_frame_size(fitter.size_px, marked_size_px)
            self.zone_tracker.check_frame_size(fitter.size_px)
            luma = downscale_image(fitter.fit_frame(frame).luma, DOWNSCALED_WIDTH_PX)
            if self._normaliser and self._normaliser.shape != luma.shape:
                self._normaliser = None
        self._fitter = fitter

    def _replace_profile(self, time_s: float, profile: Profile) -> Iterator[CameraEvent]:
        yield from self._invalidate_readings(time_s)
        previous, self._profile = self.zone_tracker, profile
        self.zone_tracker = CameraZoneTracker(profile, self._camera_index, self._shared_zones)
        self.zone_tracker.copy_state(previous)
        self.zone_tracker.idle_zones = previous.idle_zones

    def _check_health(self, frame: NormalisedFrame) -> Iterator[CameraEvent]:
        time_s = self._last_health_check_s = frame.time_s
        self._image_fault = self.health_monitor.detect_fault(frame)
        if self._image_fault:
            if self._image_fault is CameraFault.MOVING and self._drift_fault:
                self._drift_fault = CameraFault.MOVING
            return
        self._is_monochrome = is_monochrome(frame.source)
        self._readability_monitor.check_zones(time_s, self.zone_tracker.trackers)
        is_suspect = (
            frame.lost_edge_fraction > _SUSPECT_EDGE_FRACTION
            or self._drift_fault
            or self._drift_detector.is_pending
            or time_s - self._start_s < _IDLE_DRIFT_INTERVAL_S
        )
        interval_s = _DRIFT_INTERVAL_S if is_suspect else _IDLE_DRIFT_INTERVAL_S
        if time_s - self._last_drift_check_s < interval_s:
            return
        was_moving = self._drift_fault is CameraFault.MOVING
        self._last_drift_check_s, self._drift_fault = time_s, None
        drift = self._drift_detector.detect_drift(frame.luma)
        if drift and drift.profile:
            yield from self._replace_profile(time_s, drift.profile)
            self._normaliser = FrameNormaliser(frame)
            yield CameraShifted(self._camera_index, time_s, drift.moved_px)
        elif drift and was_moving:
            self._drift_fault = CameraFault.MOVING
        elif drift:
            self._drift_fault = CameraFault.FLIPPED if drift.is_mirrored else CameraFault.BUMPED

    def _report_offset(self, time_s: float, offset_px: Array) -> Iterator[CameraEvent]:
        if offset_px is not self._steady_offset_px:
            if vector_length(offset_px - self._steady_offset_px) > _MIN_REPORTED_SHIFT_PX / 2:
                self._steady_since_s = time_s
            self._steady_offset_px = offset_px
        if time_s - self._steady_since_s >= _STEADY_OFFSET_S:
            self._steady_since_s = math.inf
            moved_px = vector_length(offset_px - self._reported_offset_px)
            if moved_px >= _MIN_REPORTED_SHIFT_PX:
                self._reported_offset_px = offset_px
                yield CameraShifted(self._camera_index, time_s, moved_px)

    def _invalidate_readings(self, time_s: float) -> Iterator[CameraEvent]:
        return self.zone_tracker.invalidate_readings(time_s)

    def _report_fault(self, time_s: float, fault: CameraFault | None) -> Iterator[CameraEvent]:
        if fault is CameraFault.FROZEN:
            frozen_s = self.health_monitor.freeze_detector.last_change_s
            self._last_healthy_s = min(self._last_healthy_s, frozen_s)
        return self._report_status(time_s, fault and fault.describe_camera(self._camera_index + 1))

    def _report_status(self, time_s: float, fault: str | None) -> Iterator[CameraEvent]:
        if fault != self.fault:
            self.fault, since_s = fault, min(self._last_healthy_s, time_s)
            yield CameraStatusChanged(self._camera_index, time_s, fault, since_s if fault else None)
            yield from self._invalidate_readings(time_s)
