"""The table of the soak benchmark: `feltsight deal`, with faults injected through standard input.

With `--scripted`, each frame carries its index as a barcode, and a script stands in for
recognition. Rounds then take about a second, and all the rest is the product's own code.
"""

import json
import random
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.scripted import build_scripted_config, generate_round
from feltsight import cli
from rounds import pipeline
from vision.monitoring.events import CameraStatusChanged
from vision.video import decoding
from vision.video.frame import CameraOutage
from vision.zones.tracker import ZoneObservation

FPS = 20
_DEALING_FRAMES, _ROUND_FRAMES, _LOOP_ROUNDS = 10, 24, 20
_BIT_COUNT, _BIT_PX = 10, 16


def write_barcode_video(path: Path) -> None:
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", FPS, {"g": "10", "preset": "ultrafast"})
        stream.cctx.width, stream.cctx.height = _BIT_COUNT * _BIT_PX, 32
        for index in range(_ROUND_FRAMES * _LOOP_ROUNDS):
            bits = (255 * (index >> np.arange(_BIT_COUNT) & 1)).astype(np.uint8)
            image = np.tile(bits.repeat(_BIT_PX), (32, 1))
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray")))
        video.mux(stream.encode(None))


def _build_frame_states() -> list[dict]:
    """Return the reading of every zone in each frame of the loop."""
    config, rng, states, state = build_scripted_config(), random.Random(0), [], {}
    for index in range(_LOOP_ROUNDS):
        moments = list(generate_round(config, rng, 0, capped=index == 0))
        for batch in np.array_split(np.arange(len(moments)), _DEALING_FRAMES):
            state = state | {o.zone: o.reading for n in batch for o in moments[n][1] if o.reading}
            states.append(state)
        states += [state] * (_ROUND_FRAMES - _DEALING_FRAMES)
    return states


class ScriptedProcessor:
    """Stands in for `TableProcessor`."""

    frame_states: list[dict]

    def __init__(self, *_: object) -> None:
        self._state, self._fault, self._index = {}, None, -1

    def process_frame(self, frame) -> Iterator[object]:
        fault = str(frame) if isinstance(frame, CameraOutage) else None
        if fault != self._fault:
            self._state, self._fault = {}, fault
            yield CameraStatusChanged(frame.camera, frame.time_s, fault)
        if fault:
            return
        bits = frame.luma[16, _BIT_PX // 2 :: _BIT_PX] > 128
        index = int(bits @ (1 << np.arange(_BIT_COUNT))) % len(self.frame_states)
        # A real deal is slow enough for a few dropped frames to hide nothing.
        first = self._index + 1 if 0 < index - self._index <= 5 else index
        self._index = index
        for state in self.frame_states[first : index + 1]:
            for zone, reading in state.items():
                if self._state.get(zone) is not reading:
                    yield ZoneObservation(zone, frame.time_s, None)
                    yield ZoneObservation(zone, frame.time_s, reading)
            self._state = state


def _fail_once(owner: object, name: str, fail) -> None:
    original = getattr(owner, name)

    def replacement(*_: object) -> None:
        setattr(owner, name, original)
        fail()

    setattr(owner, name, replacement)


def _obey_commands(clock_offset_s: list[float]) -> None:
    for line in sys.stdin:
        match json.loads(line):
            case ["clock", offset_s]:
                clock_offset_s[0] = offset_s
            case ["camera_exception"]:
                _fail_once(decoding, "to_frame", lambda: cv2.imdecode(np.empty(0, np.uint8), 1))
            case ["recognition_exception"]:
                _fail_once(pipeline.Pipeline, "detect_events", lambda: 1 / 0)
            case ["hang"]:
                _fail_once(pipeline.Pipeline, "detect_events", threading.Event().wait)


def main() -> None:
    if "--scripted" in sys.argv:
        sys.argv.remove("--scripted")
        ScriptedProcessor.frame_states = _build_frame_states()
        pipeline.TableProcessor = ScriptedProcessor
    clock_offset_s, time_ns = [0.0], time.time_ns
    time.time_ns = lambda: time_ns() + round(clock_offset_s[0] * 1e9)
    threading.Thread(target=_obey_commands, args=(clock_offset_s,), daemon=True).start()
    cli.main()


if __name__ == "__main__":
    main()
