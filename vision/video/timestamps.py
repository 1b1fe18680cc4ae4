"""Repair of missing, repeated and jumping video timestamps."""

# A smaller backward step is jitter, and does not move the frames that follow.
_MAX_JITTER_S = 0.5
_MIN_STEP_S = 0.001
_DEFAULT_INTERVAL_S = 1 / 30
_MAX_INTERVAL_S = 1.0
# A longer forward step is a discontinuity, not a dropout. An RTSP connection times out sooner
# than its limit. Broadcast streams restart their clock where files are joined, and have FFmpeg's
# limit. Indexed files seldom jump, so their gaps are mostly real.
_MAX_STEP_S_BY_FORMAT = {"rtsp": 4.0, "mpegts": 10.0, "mpeg": 10.0}
_DEFAULT_MAX_STEP_S = 600.0


class TimestampRepairer:
    """Maps the timestamps of consecutive frames, in display order, to an increasing sequence."""

    def __init__(self, format_name: str, frame_rate: float, start_s: float = 0.0) -> None:
        """`frame_rate` is nominal, or 0 if unknown. `start_s` dates an untimed first frame."""
        self._max_step_s = _MAX_STEP_S_BY_FORMAT.get(format_name, _DEFAULT_MAX_STEP_S)
        self.interval_s = 1 / frame_rate if 1 <= frame_rate <= 240 else _DEFAULT_INTERVAL_S
        self.has_jumped = False
        self._start_s = start_s
        self._offset_s = 0.0
        self._last_output_s: float | None = None
        self._last_input_s: float | None = None
        self._frames_since_input = 0

    def repair_timestamp(self, timestamp_s: float | None) -> float:
        """Return the next frame's time. `has_jumped` says whether a discontinuity was removed."""
        self.has_jumped = False
        self._frames_since_input += 1
        if self._last_output_s is None:
            output_s = self._start_s if timestamp_s is None else timestamp_s
        elif timestamp_s is None:
            output_s = self._last_output_s + self.interval_s
        else:
            output_s = self._follow_timestamp(timestamp_s, self._last_output_s)
        if timestamp_s is not None:
            self._last_input_s, self._frames_since_input = timestamp_s, 0
        self._last_output_s = output_s
        return output_s

    def _follow_timestamp(self, timestamp_s: float, last_output_s: float) -> float:
        if self._last_input_s is not None:
            step_s = timestamp_s - self._last_input_s
            self.has_jumped = not -_MAX_JITTER_S <= step_s <= self._max_step_s
            if _MIN_STEP_S < (interval_s := step_s / self._frames_since_input) <= _MAX_INTERVAL_S:
                self.interval_s += (interval_s - self.interval_s) / 4
        if self.has_jumped or self._last_input_s is None:
            self._offset_s = last_output_s + self.interval_s - timestamp_s
        return max(timestamp_s + self._offset_s, last_output_s + _MIN_STEP_S)
