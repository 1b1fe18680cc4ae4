"""The threads behind the `watch` window: drawing never waits for recognition."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from engine.errors import InputError
from rounds.inferred.assembly import InferredRound
from rounds.inferred.session import InferredSession
from vision.geometry import Array, transform_points
from vision.video.frame import CameraOutage, Frame, FrameStream


@dataclass(frozen=True, eq=False)
class WatchView:
    """`to_frame` maps the reference view to the latest frame that was analysed."""

    round: InferredRound | None
    to_frame: Array


class WatchWorker:
    """One thread takes frames from `stream`, and another analyses the latest of them."""

    def __init__(
        self,
        session: InferredSession,
        stream: FrameStream,
        on_round: Callable[[InferredRound], object],
    ) -> None:
        self.rules, self._session, self._on_round = session.rules, session, on_round
        self.frame: Frame | None = None
        self.view = WatchView(None, np.eye(3))
        self.error_message = ""
        self._clicks_px: list[Array] = []
        self._is_stopped = self._has_ended = False
        self._wake = threading.Event()
        self._threads = [
            threading.Thread(target=self._read_stream, args=(stream,), daemon=True),
            threading.Thread(target=self._analyse_frames, daemon=True),
        ]

    def start_threads(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop_threads(self) -> None:
        self._is_stopped = True
        self._wake.set()
        for thread in self._threads:
            thread.join()

    def choose_dealer(self, frame_point_px: Array) -> None:
        self._clicks_px.append(frame_point_px)
        self._wake.set()

    def _read_stream(self, stream: FrameStream) -> None:
        try:
            with closing(stream):
                for item in stream:
                    if self._is_stopped:
                        break
                    if isinstance(item, CameraOutage):
                        self.error_message = str(item)
                    else:
                        self.frame, self.error_message = item, ""
                        self._wake.set()
        except InputError as error:
            self.error_message = str(error)
        self._has_ended = True
        self._wake.set()

    def _analyse_frames(self) -> None:
        try:
            while self._wake.wait() and not self._is_stopped:
                self._wake.clear()
                self._update_view()
        except Exception as error:
            # The last result must not stay on screen as if it were current.
            self._is_stopped, self.error_message = True, f"Recognition has stopped: {error}"
            raise

    def _update_view(self) -> None:
        session, frame = self._session, self.frame
        has_changed = frame is not None and session.process_frame(frame)
        if frame and self._has_ended:
            has_changed |= session.confirm_last_frame(frame)
        while self._clicks_px:
            session.choose_dealer(
                transform_points(session.scene.to_reference, self._clicks_px.pop(0))
            )
            has_changed = True
        for round_ in session.take_finished_rounds():
            self._on_round(round_)
        view = replace(self.view, to_frame=np.linalg.inv(session.scene.to_reference))
        self.view = replace(view, round=session.get_current_round()) if has_changed else view
