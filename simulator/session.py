"""A seeded simulated table, and the video of its rounds."""

import itertools
import json
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av
import numpy as np
import tomli_w

from engine.round_json import Record
from engine.rules import MAX_SEATS, Rules
from simulator import calibration_script
from simulator.anomalies import list_stageable_anomalies
from simulator.camera_renderer import CameraRenderer, SceneAssets
from simulator.irregular_events import Carryover, Irregularity, choose_irregularities
from simulator.rendering.arms import SKIN_TONES, draw_arm
from simulator.rendering.raster import Colour
from simulator.rigs import DEFAULT_MOUNTING, Mounting, mount_cameras
from simulator.round_script import RoundPlan, RoundScript
from simulator.table_layout import (
    add_lens_distortion,
    build_layout_settings,
    build_profile_settings,
    build_zone_layout,
    render_felt,
)
from simulator.test_assets import FELTS, generate_deck_design, render_back_pattern
from vision.geometry import Array
from vision.video.frame import Frame

_BACKS: tuple[Colour, ...] = ((45, 35, 170), (135, 65, 30))
_SLEEVES: tuple[Colour, ...] = (
    (232, 232, 228),
    (30, 28, 28),
    (90, 50, 30),
    (120, 120, 125),
    (50, 50, 160),
    (140, 175, 200),
)
_MAX_DEAL_ATTEMPTS = 100
# FFmpeg's codes for the colour matrix and range of OpenCV's I420 conversion.
_BT601, _LIMITED_RANGE = 6, 1


def write_videos(
    paths: Sequence[Path],
    size_px: tuple[int, int],
    fps: int,
    images: Iterator[tuple[int, int, Array]],
) -> None:
    """Encode (camera index, frame index, I420 image) tuples as one H.264 file per camera."""
    with ExitStack() as files:
        streams = []
        for path in paths:
            video = files.enter_context(av.open(files.enter_context(path.open("wb")), "w", "mp4"))
            stream = video.add_stream(
                "libx264",
                fps,
                {"preset": "ultrafast", "qp": "25", "deblock": "1", "g": str(2 * fps)},
            )
            # A constant quantiser needs no lookahead pass. A fixed thread count makes the output
            # the same on every machine.
            stream.cctx.thread_type, stream.cctx.thread_count = "FRAME", 2
            stream.cctx.width, stream.cctx.height = size_px
            stream.cctx.colorspace, stream.cctx.color_range = _BT601, _LIMITED_RANGE
            streams.append((video, stream))
        for camera_index, frame, image in images:
            video, stream = streams[camera_index]
            encodable = av.VideoFrame.from_numpy_buffer(image, "yuv420p")
            encodable.pts = frame
            video.mux(stream.encode(encodable))
        for video, stream in streams:
            video.mux(stream.encode(None))


class SimulatedSession:
    def __init__(
        self,
        rules: Rules,
        seed: int,
        cheats: bool | Sequence[str] = False,
        full_table: bool = False,
        real_lenses: bool = False,
        mounting: Mounting = DEFAULT_MOUNTING,
        irregular: bool = False,
    ) -> None:
        """`cheats` is True for every kind of anomaly in turn, or the kinds to stage."""
        self._is_irregular, self._carryover = irregular, Carryover()
        self._rules, self._seed, self._full_table = rules, seed, full_table
        rng = np.random.default_rng([seed, 0])
        self.zones = build_zone_layout(
            rules, shared_hand=rules.may_share_hand and rng.random() < 0.5
        )
        if isinstance(cheats, bool):
            kinds = list_stageable_anomalies(rules, self.zones)
            cheats = np.random.default_rng(seed).permutation(kinds).tolist() if cheats else []
        self._anomalies = deque(cheats)
        self._cameras = mount_cameras(mounting, rng)
        self._size_px = size_px = mounting.size_px
        self._has_dealer_body = mounting.has_dealer_body
        if real_lenses:
            lens_rng = np.random.default_rng([seed, 0, 1])
            self._cameras = [add_lens_distortion(camera, lens_rng) for camera in self._cameras]
        assets = SceneAssets(
            felt=render_felt(self.zones, rules.name, FELTS[rng.integers(len(FELTS))], rng),
            deck=generate_deck_design(rng),
            back=render_back_pattern(_BACKS[rng.integers(len(_BACKS))]),
            arms=[
                draw_arm(
                    SKIN_TONES[rng.integers(len(SKIN_TONES))],
                    _SLEEVES[rng.integers(len(_SLEEVES) if n else 2)],
                    rng,
                )
                for n in range(7)
            ],
        )
        self.renderers = [CameraRenderer(camera, size_px, assets, rng) for camera in self._cameras]

    def build_profile_settings(self, rules: str) -> dict[str, Any]:
        return build_profile_settings(self.zones, self._cameras, self._size_px, rules)

    def _script_round(self, number: int, start_s: float) -> RoundScript:
        """Script round `number`, dealing again until the next anomaly, if any, can be staged."""
        rng = np.random.default_rng([self._seed, number])
        anomaly = next(iter(self._anomalies), None)
        self._anomalies.rotate()
        kinds = choose_irregularities(self._rules, self.zones, rng) if self._is_irregular else set()
        if anomaly:  # An interruption could hide the anomaly from the cameras.
            kinds -= {Irregularity.DARKNESS, Irregularity.RESTART}
        for _ in range(_MAX_DEAL_ATTEMPTS):
            players = MAX_SEATS if self._full_table else int(rng.choice([2, 3, 4, 5, 6, 6]))
            plan = RoundPlan(start_s, players, anomaly, kinds, self._carryover, self._cameras)
            played = RoundScript(self._rules, self.zones, rng, plan)
            if anomaly is None or played.anomalies.is_staged:
                break
        self._carryover = played.carryover
        return played

    def render_images(
        self, rounds: int | None, fps: int, on_truth: Callable[[Record], object]
    ) -> Iterator[tuple[int, int, Array]]:
        """Yield camera index, frame index and I420 image for `rounds` rounds (None: no limit)."""
        frame = 0
        for number in itertools.islice(itertools.count(1), rounds):
            interruptions = [self._carryover.interruption]
            played = self._script_round(number, frame / fps)
            interruptions.append(played.carryover.interruption)
            changes = deque(
                sorted(played.script.timeline.changes, key=lambda change: change.time_s)
            )
            while (time_s := frame / fps) < played.script.now_s:
                while changes and changes[0].time_s <= time_s:
                    change = changes.popleft()
                    for renderer in self.renderers:
                        (renderer.add_item if change.is_present else renderer.remove_item)(
                            change.item
                        )
                gestures = [
                    gesture
                    for gesture in played.script.timeline.gestures
                    if gesture.start_s <= time_s < gesture.end_s
                ]
                active = {i.kind for i in interruptions if i and i.start_s <= time_s < i.end_s}
                for camera, renderer in enumerate(self.renderers):
                    if not active:
                        yield (
                            camera,
                            frame,
                            renderer.render_frame(time_s, gestures, self._has_dealer_body),
                        )
                    elif Irregularity.DARKNESS in active:
                        yield camera, frame, renderer.render_dark_frame()
                frame += 1
            on_truth({"id": number} | played.truth)

    def stream_frames(
        self, rounds: int | None, fps: int, on_truth: Callable[[Record], object] = lambda _: None
    ) -> Generator[Frame]:
        """Yield the cameras' frames without encoding them."""
        for camera, number, image in self.render_images(rounds, fps, on_truth):
            yield Frame.from_i420(camera, number / fps, image)

    def write_recording(
        self, directory: Path, rules: str, rounds: int, fps: int, on_round: Callable[[], object]
    ) -> None:
        """Write the profile, an H.264 video for each camera, and the ground truth."""
        profile = self.build_profile_settings(rules)
        (directory / "table.toml").write_text(tomli_w.dumps(profile), "utf-8")
        with (directory / "truth.jsonl").open("w", encoding="utf-8") as truth:

            def write_truth(record: Record) -> None:
                print(json.dumps(record), file=truth)
                on_round()

            paths = [directory / camera["source"] for camera in profile["cameras"]]
            write_videos(paths, self._size_px, fps, self.render_images(rounds, fps, write_truth))

    def write_setup_recording(self, directory: Path, rules: str) -> None:
        """Write the layout, and each camera's video of a technician setting the table up."""
        layout = build_layout_settings(self.build_profile_settings(rules))
        (directory / "layout.toml").write_text(tomli_w.dumps(layout), "utf-8")
        scenes = calibration_script.build_calibration_scenes(
            self.zones, np.random.default_rng([self._seed, 0, 2])
        )
        paths = [directory / f"setup-{n + 1}.mp4" for n in range(len(self.renderers))]
        write_videos(
            paths,
            self._size_px,
            calibration_script.FPS,
            calibration_script.render_scenes(self.renderers, scenes),
        )
