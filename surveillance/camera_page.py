"""The page that browses any table's cameras by time, and shows them live."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QComboBox, QLineEdit, QWidget

from engine.errors import InputError
from ledger.chain import AnyRow, get_time_ms
from ledger.repository import RoundRepository
from surveillance.recordings import (
    RecordedPeriod,
    Recording,
    find_latest_video_ms,
    group_by_camera,
    list_recordings,
    load_period,
    merge_periods,
)
from surveillance.time_range import format_timestamp, parse_time_range
from surveillance.timeline import format_alert
from surveillance.timeline_bar import TimelineMarker
from surveillance.video_player import PlaybackClip, VideoPlayer
from widgets import theme
from widgets.application import run_in_background
from widgets.forms import create_button, create_column, create_label, create_row, set_label_text

_HOUR_MS = 3_600_000
_INITIAL_VIEW_S = 900
_POLL_MS = 700
# The recorder flushes twice a second, so this delay leaves frames to play until the next poll.
_LIVE_DELAY_S = 1.5
# A floor's archive receives whole segments, so its live view is this far behind at most.
_FLOOR_LIVE_DELAY_S = 15
_MAX_LIVE_AGE_S = 45


def _build_markers(period: RecordedPeriod, origin_ms: int) -> list[TimelineMarker]:
    def to_s(at_ms: int) -> float:
        return (at_ms - origin_ms) / 1000

    markers = [
        TimelineMarker(
            to_s(row.start_ms),
            to_s(row.end_ms),
            f"Round {row.number}, dealt by {row.dealer or 'nobody'}",
            str(row.number),
        )
        for row in period.rounds
    ]
    for alert in period.alerts:
        # An alert is dated when it was stored, which for an import is long after its round.
        time_s = to_s(min(max(alert.at_ms, alert.start_ms), alert.end_ms))
        text = format_alert(alert.kind, alert.seat, alert.detail)
        markers.append(TimelineMarker(time_s, time_s, text, is_alert=True))
    return markers


class CameraPage(QWidget):
    """Loads an hour either side of the requested time, and more when playback reaches its end."""

    def __init__(
        self, repository: RoundRepository, open_round: Callable[[str, int], object]
    ) -> None:
        super().__init__()
        self._repository, self._open_round = repository, open_round
        self._recording: Recording | None = None
        self._period = RecordedPeriod([], [], [])
        self._latest_request: object = None
        self._is_polling = False
        self.recording_selector, self.time_field = QComboBox(), QLineEdit()
        self.recording_selector.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.time_field.setPlaceholderText("21:40, 6:10 pm, yesterday 21:40")
        self.time_field.setFixedWidth(230)
        self.player, self.status_label = VideoPlayer(repository), create_label(wrap=False)
        self.live_button = create_button("Live", self._toggle_live)
        self.live_button.setCheckable(True)
        self.round_button = create_button("Open this round", self._open_current_round)
        self.recording_selector.activated.connect(self._switch_recording)
        self.time_field.returnPressed.connect(self._go_to_typed_time)
        self.player.user_navigated.connect(partial(self.live_button.setChecked, False))
        self.live_button.toggled.connect(self.status_label.clear)
        self.player.range_end_reached.connect(self._continue_playback)
        self.player.still_saved.connect(lambda name: self._show_status(f"Saved {name}."))
        header = create_row(
            self.recording_selector,
            self.time_field,
            create_button("Go", self._go_to_typed_time),
            create_button("-1 h", partial(self._shift_time, -_HOUR_MS)),
            create_button("+1 h", partial(self._shift_time, _HOUR_MS)),
            self.live_button,
            self.status_label,
            self.round_button,
            stretched=self.status_label,
        )
        layout = create_column(header, self.player)
        layout.setContentsMargins(8, 8, 8, 8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        timer = QTimer(self)
        timer.timeout.connect(self._poll_recording)
        timer.start(_POLL_MS)

    def showEvent(self, event: object) -> None:
        run_in_background(
            self,
            partial(list_recordings, self._repository),
            self._show_recordings,
            self._show_error,
        )

    def _show_recordings(self, recordings: list[Recording]) -> None:
        self.recording_selector.clear()
        for recording in recordings:
            self.recording_selector.addItem(recording.name, recording)
        if self._recording in recordings:
            self.recording_selector.setCurrentIndex(recordings.index(self._recording))
        elif recordings:
            self._switch_recording()
        else:
            self._show_status("No table has recorded video here yet.")

    def _show_status(self, message: str) -> None:
        set_label_text(self.status_label, message)

    def _show_error(self, message: str) -> None:
        self._is_polling = False
        set_label_text(self.status_label, message, theme.WARNING)

    def _get_position_ms(self) -> int | None:
        clip = self.player.clip
        return clip.origin_ms + round(self.player.position_s * 1000) if clip else None

    def _switch_recording(self) -> None:
        """Between tables the time is kept, to compare them. Otherwise show the newest video."""
        previous, recording = self._recording, self.recording_selector.currentData()
        keeps_time = previous and not (previous.is_import or recording.is_import)
        if keeps_time and not self.live_button.isChecked():
            self.go_to_time(self._get_position_ms())
        else:
            self.live_button.setChecked(not recording.is_import)
            self.go_to_time(None)

    def _toggle_live(self) -> None:
        if self.live_button.isChecked():
            self.go_to_time(None)
        else:
            self.player.set_direction(0)

    def _go_to_typed_time(self) -> None:
        try:
            time_range = parse_time_range(self.time_field.text())
        except InputError as error:
            self._show_error(str(error))
            return
        self.live_button.setChecked(False)
        self.go_to_time(time_range.centre_ms or time_range.from_ms)

    def _shift_time(self, offset_ms: int) -> None:
        self.live_button.setChecked(False)
        if position_ms := self._get_position_ms():
            self.go_to_time(position_ms + offset_ms)

    def _continue_playback(self, direction: int) -> None:
        position_ms = self._get_position_ms()
        if position_ms and position_ms < get_time_ms() - 1000 * _MAX_LIVE_AGE_S:
            self.go_to_time(position_ms, direction)

    def go_to_time(self, at_ms: int | None, direction: int = 0) -> None:
        """Show the selected recording at `at_ms`, or at its newest video if that is None."""
        if not (recording := self.recording_selector.currentData()):
            return
        self._latest_request = request = object()
        repository = self._repository

        def load_clip() -> tuple[int, RecordedPeriod]:
            origin_ms = at_ms or find_latest_video_ms(repository, recording) or get_time_ms()
            repository.log_action(
                "viewed video", table=recording.name, time=format_timestamp(origin_ms)
            )
            range_ms = origin_ms - _HOUR_MS, origin_ms + _HOUR_MS
            return origin_ms, load_period(repository, recording, *range_ms)

        def show_clip(result: tuple[int, RecordedPeriod]) -> None:
            self._is_polling = False
            if request is not self._latest_request:
                return
            self._recording, (origin_ms, self._period) = recording, result
            self.player.load_clip(self._build_clip(recording, origin_ms), 0)
            self.player.timeline_bar.show_period(-_INITIAL_VIEW_S / 2, _INITIAL_VIEW_S)
            self.player.set_direction(direction)
            self._show_status("" if self._period.files else "No video within an hour of this time.")
            self._follow_live_video()

        run_in_background(self, load_clip, show_clip, self._show_error)

    def _build_clip(self, recording: Recording, origin_ms: int) -> PlaybackClip:
        files = self._period.files
        # A camera's clock can run ahead of this PC's, so the newest file counts too.
        newest_ms = max([get_time_ms(), origin_ms, *(file.end_ms for file in files)])
        return PlaybackClip(
            recording.name,
            origin_ms,
            (-_HOUR_MS / 1000, min(_HOUR_MS, newest_ms - origin_ms) / 1000),
            group_by_camera(files, recording.camera_count, origin_ms),
            merge_periods(((file.start_ms, file.end_ms) for file in files), origin_ms),
            _build_markers(self._period, origin_ms),
        )

    def _poll_recording(self) -> None:
        """Reload a period that includes the present, whose files are still growing."""
        self.round_button.setEnabled(self._find_current_round() is not None)
        recording, clip = self._recording, self.player.clip
        if not (recording and clip and self.isVisible()) or self._is_polling:
            return
        origin_ms, now_ms = clip.origin_ms, get_time_ms()
        if now_ms > origin_ms + _HOUR_MS:
            if self.live_button.isChecked():
                self._is_polling = True
                self.go_to_time(None)
            return

        def show_period(period: RecordedPeriod) -> None:
            self._is_polling = False
            if self.player.clip is clip:
                self._period = period
                self.player.update_clip(self._build_clip(recording, origin_ms))
                self._follow_live_video()

        self._is_polling, range_ms = True, (origin_ms - _HOUR_MS, origin_ms + _HOUR_MS)
        load = partial(load_period, self._repository, recording, *range_ms)
        run_in_background(self, load, show_period, self._show_error)

    def _get_video_age_s(self) -> float:
        return (get_time_ms() - max((file.end_ms for file in self._period.files), default=0)) / 1000

    def _follow_live_video(self) -> None:
        if not (self.live_button.isChecked() and (clip := self.player.clip)):
            return
        end_s = clip.recorded_periods_s[-1][1] if clip.recorded_periods_s else 0
        if self._get_video_age_s() > _MAX_LIVE_AGE_S:
            self.live_button.setChecked(False)
            self.player.set_direction(0)
            self.player.seek_to(end_s)
            self._show_error("Not live: no new video is arriving from this table.")
            return
        delay_s = _FLOOR_LIVE_DELAY_S if self._repository.is_floor else _LIVE_DELAY_S
        if not end_s - 2 * delay_s <= self.player.position_s <= end_s:
            self.player.seek_to(end_s - delay_s)
        self.player.speed_selector.setCurrentText("1×")
        # Pause instead of repeating the last seconds while the next fragment is late.
        self.player.set_direction(int(end_s - self.player.position_s > _POLL_MS / 1000))
        lag_s = (get_time_ms() - clip.origin_ms) / 1000 - self.player.position_s
        set_label_text(self.status_label, f"● Live, {max(lag_s, 0):.0f} s behind", theme.SUCCESS)

    def _find_current_round(self) -> AnyRow | None:
        """Return the last round that started before the position."""
        position_ms = self._get_position_ms() or 0
        return next((r for r in reversed(self._period.rounds) if r.start_ms <= position_ms), None)

    def _open_current_round(self) -> None:
        if row := self._find_current_round():
            self._open_round(row.reel, row.number)
