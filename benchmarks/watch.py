"""Measures the `watch` window on one core: frames drawn a second from a video played at 720p."""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import av
from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QPaintEvent

from dealer_ui.watch_window import WatchWindow
from dealer_ui.watch_worker import WatchWorker
from engine.registry import SHIPPED_RULES, load_rules
from rounds.inferred.session import InferredSession
from vision.video.file_sources import VideoSegment, open_footage, throttle_to_realtime
from widgets.application import get_application

_DURATION_S = 30


class CountingWindow(WatchWindow):
    def __init__(self, worker: WatchWorker) -> None:
        super().__init__(worker)
        self.frame_times_s: set[float] = set()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if frame := self._worker.frame:
            self.frame_times_s.add(frame.time_s)
        super().paintEvent(event)


def transcode_to_720p(source: Path, target: Path) -> None:
    with av.open(source) as video, av.open(target, "w") as output:
        rate = video.streams.video[0].average_rate
        stream = output.add_stream("libx264", rate, {"preset": "veryfast"}, width=1280, height=720)
        for frame in video.decode(video=0):
            if frame.time > _DURATION_S + 2:
                break
            output.mux(stream.encode(frame.reformat(1280, 720)))
        output.mux(stream.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="Straights at 30 frames a second")
    video = parser.parse_args().video
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as directory:
        transcode_to_720p(video, small := Path(directory) / "720p.mp4")
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        application = get_application()
        stream = throttle_to_realtime(open_footage([[VideoSegment(small)]]))
        session = InferredSession(load_rules(SHIPPED_RULES["straights"]))
        window = CountingWindow(worker := WatchWorker(session, stream, lambda _: None))
        window.show()
        worker.start_threads()
        started_cpu_s = time.process_time()
        QTimer.singleShot(1000 * _DURATION_S, application.quit)
        application.exec()
        worker.stop_threads()
    figures = {
        "watch_frames_drawn_a_second": len(window.frame_times_s) / _DURATION_S,
        "watch_core_fraction": (time.process_time() - started_cpu_s) / _DURATION_S,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
