"""Exports a round as an evidence file, with one playable MP4 for each camera."""

import itertools
import json
import tempfile
from collections.abc import Generator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PyQt6 import sip
from PyQt6.QtGui import QImage

from engine.errors import InputError
from ledger import evidence
from ledger.repository import StoredRound
from surveillance.annotations import list_annotations, reload_round
from surveillance.overlays import RoundOverlays, burn_in_overlays, format_caption
from surveillance.pdf_report import render_report_pdf
from vision.geometry import Array
from vision.video.file_sources import VideoSegment, read_segments
from widgets.forms import ProgressCallback

_TIME_BASE = Fraction(1, 1000)
# The original segments are in the file too, so this copy favours export speed over size.
_ENCODER_OPTIONS = {"preset": "ultrafast", "crf": "23", "g": "30"}


def _render_frames(
    stored_round: StoredRound, camera_index: int, segments: list[VideoSegment]
) -> Generator[tuple[float, Array]]:
    """Yield the time and the BGR image, with overlays, of each frame in the round's range."""
    overlays, (start_s, end_s) = RoundOverlays(stored_round), stored_round.span_s
    with closing(read_segments(camera_index, segments, start_s)) as frames:
        for frame in itertools.takewhile(lambda frame: frame.time_s <= end_s, frames):
            if frame.time_s >= start_s:
                at_ms = stored_round.start_ms + round(frame.time_s * 1000)
                pixels = np.require(frame.bgr, requirements=["C", "W"])
                height, width = pixels.shape[:2]
                # This QImage shares `pixels`, because copies would take as long as the encoding.
                image = QImage(  # type: ignore[call-overload]
                    sip.voidptr(pixels.ctypes.data),
                    width,
                    height,
                    3 * width,
                    QImage.Format.Format_BGR888,
                )
                caption = f"{stored_round.title}   {format_caption(camera_index, at_ms)}"
                burn_in_overlays(
                    image, caption, overlays.get_labels(camera_index, frame.time_s, image)
                )
                yield frame.time_s, pixels


def write_camera_video(
    stored_round: StoredRound, camera_index: int, path: Path, on_progress: ProgressCallback
) -> bool:
    """Write H.264 with the time and readings burnt in. Return False if there is no frame."""
    segments = stored_round.get_video_segments()[camera_index]
    with closing(_render_frames(stored_round, camera_index, segments)) as frames:
        if (first := next(frames, None)) is None:
            return False
        (first_s, first_image), end_s, last_pts = first, stored_round.span_s[1], -1
        with av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart"}) as file:
            stream = file.add_stream("libx264", 30, _ENCODER_OPTIONS)
            codec = stream.cctx
            # 4:2:0 needs even dimensions, and is the only format that every player decodes.
            codec.height, codec.width = (side // 2 * 2 for side in first_image.shape[:2])
            stream.time_base = codec.time_base = _TIME_BASE
            for time_s, image in itertools.chain([first], frames):
                if not on_progress((time_s - first_s) / max(end_s - first_s, 1)):
                    raise InputError("stopped")
                even = image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2]
                planes: Array = cv2.cvtColor(even, cv2.COLOR_BGR2YUV_I420)
                frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
                frame.pts = last_pts = max(round((time_s - first_s) / _TIME_BASE), last_pts + 1)
                frame.time_base = _TIME_BASE
                file.mux(stream.encode(frame))
            file.mux(stream.encode(None))
    return True


def export_evidence(
    stored_round: StoredRound, path: Path, on_progress: ProgressCallback = lambda _: True
) -> None:
    """Reload `stored_round`, so that its latest notes and corrections are included."""
    stored_round = reload_round(stored_round)
    camera_count = len(stored_round.config.profile.cameras)
    attachments: dict[str, bytes | Path] = {}
    if annotations := list_annotations(stored_round):
        attachments["corrected-round.json"] = json.dumps(annotations[-1].record, indent=2).encode()
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as directory:
        for index in range(camera_count):
            video_path = Path(directory, f"camera-{index + 1}.mp4")

            def report_progress(fraction: float, index: int = index) -> bool:
                return on_progress((index + fraction) / camera_count)

            if write_camera_video(stored_round, index, video_path, report_progress):
                attachments[video_path.name] = video_path
        evidence.export_evidence(stored_round, render_report_pdf(stored_round), path, attachments)
