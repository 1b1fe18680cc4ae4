"""Feltsight's speed beside stock YOLO11n on every frame, in one run. Needs the `train` extra."""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.timing import Figures, measure_call, measure_command
from engine.registry import SHIPPED_RULES, load_rules
from ledger.data_directory import DataDirectory
from ledger.store import Ledger
from models.runtime import Model
from rounds.table_config import load_table_config
from service.table.table_service import TableService
from simulator.rigs import MOUNTINGS
from simulator.session import SimulatedSession
from training.export import export_network
from training.manifest import publish_model
from training.networks.base import Network, to_nchw
from vision.video.file_sources import VideoSegment, open_file_stream, read_segments
from vision.zones.tracker import CameraZoneTracker

# Runs `deal`, and exits when the first camera image has been painted.
_LAUNCH = """
import os, feltsight.cli, dealer_ui.camera_preview as preview
original = preview.blur_outside_outlines
preview.blur_outside_outlines = lambda *arguments: (original(*arguments), os._exit(0))
feltsight.cli.main()
"""


class Peer(torch.nn.Module):
    input_shape, dynamic_axes, outputs = (1088, 1920), Network.dynamic_axes, ["finds"]

    def __init__(self) -> None:
        # Imported late, after `training` has disabled its telemetry.
        from ultralytics.nn.tasks import DetectionModel

        super().__init__()
        self.yolo = DetectionModel("yolo11n.yaml", nc=52, verbose=False).eval().fuse(verbose=False)
        self.yolo.model[-1].export = True

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.yolo(to_nchw(images))


def measure_peer_frame(directory: Path) -> tuple[float, float]:
    """YOLO11n with untrained weights and 52 classes on one 1080p frame, on the same runtime."""
    publish_model("peer", export_network(Peer()), directory, {}, lambda _: {})
    model, frame = Model("peer", directory), np.zeros((1, 1088, 1920, 3), np.uint8)
    model(frame)
    clock_s, cpu_s = measure_call(lambda: [model(frame) for _ in range(10)])
    return clock_s / 10, cpu_s / 10


def measure_whole_table_s(table: Path) -> float:
    """Every zone read once with nothing reused, at the moment when the felt is fullest."""
    profile = load_table_config(table / "table.toml").profile
    trackers, frames = [CameraZoneTracker(profile, n) for n in range(len(profile.cameras))], {}
    max_count, fullest = -1, {}
    for frame in open_file_stream(sorted(table.glob("*.mp4"))):
        list(trackers[frame.camera].process_frame(frame))
        frames[frame.camera] = frame
        object_count = sum(
            len(w.reading.objects) for each in trackers for w in each.trackers.values() if w.reading
        )
        if object_count > max_count:
            max_count, fullest = object_count, dict(frames)

    def read_all() -> None:
        for camera, tracker in enumerate(trackers):
            for zone_tracker in tracker.trackers.values():
                zone_tracker.reader.invalidate_detections()
                zone_tracker.reader.read_zone(fullest[camera].bgr, tracker.felt_colour)

    return float(np.median([measure_call(read_all)[0] for _ in range(7)]))


def measure_decoding(videos: list[Path]) -> tuple[list[float], float]:
    """The time of each frame, and the CPU seconds of decoding them all."""
    times = list[float]()
    frames = (frame for video in videos for frame in read_segments(0, [VideoSegment(video)]))
    return times, measure_call(lambda: times.extend(frame.time_s for frame in frames))[1]


def measure_other_footage(table: Path) -> Figures:
    videos, profile_path = sorted(table.glob("camera-*")), table / "table.toml"
    audit_cpu_s = measure_command("audit", *videos, "--table", profile_path)[1]
    return {f"{table.name}_audit_cpu_over_decoding": audit_cpu_s / measure_decoding(videos)[1]}


def measure_no_profile(table: Path) -> Figures:
    video = table / "camera-1.mp4"
    audit_cpu_s = measure_command("audit", video, "--rules", "straights")[1]
    figures = {"no_profile_audit_cpu_over_decoding": audit_cpu_s / measure_decoding([video])[1]}
    return figures | run_benchmark("benchmarks.watch", video)


def measure_video(table: Path, work_directory: Path) -> Figures:
    times, decode_cpu_s = measure_decoding(videos := sorted(table.glob("*.mp4")))
    audit_s, audit_cpu_s = measure_command("audit", *videos, "--table", table / "table.toml")
    peer_s, peer_cpu_s = measure_peer_frame(work_directory)
    table_s = measure_whole_table_s(table)
    return {
        "footage_s": times[-1],
        "peer_ms_a_frame": 1000 * peer_s,
        "audit_times_real_time": times[-1] / audit_s,
        "audit_cpu_ms_a_frame": 1000 * audit_cpu_s / len(times),
        "peer_cpu_over_audit_cpu": (peer_cpu_s * len(times) + decode_cpu_s) / audit_cpu_s,
        "audit_cpu_over_decoding": audit_cpu_s / decode_cpu_s,
        "whole_table_ms": 1000 * table_s,
        "peer_frame_over_whole_table": peer_s / table_s,
    }


def measure_start_up(table: Path, work_directory: Path) -> Figures:
    def measure_median_s(run) -> float:
        return float(np.median([run() for _ in range(3)]))

    def measure_launch() -> float:
        command_line = [
            sys.executable,
            "-c",
            _LAUNCH,
            "deal",
            "--table",
            table / "table.toml",
            "--data",
            work_directory / "data",
        ]
        quiet = {"env": os.environ | {"QT_QPA_PLATFORM": "offscreen"}, "stderr": subprocess.DEVNULL}
        return measure_call(lambda: subprocess.run(command_line, check=True, **quiet))[0]

    frame = next(
        f for f in read_segments(0, [VideoSegment(table / "camera-1.mp4")], 18) if f.time_s > 18
    )
    cv2.imwrite(str(work_directory / "photo.jpg"), cv2.resize(frame.bgr, (4000, 3000)))
    figures = {
        "read_12_megapixels_s": measure_median_s(
            lambda: measure_command("read", work_directory / "photo.jpg")[0]
        ),
        "launch_to_image_s": measure_median_s(measure_launch),
        "help_s": measure_median_s(lambda: measure_command("--help")[0]),
    }
    with (
        Ledger(DataDirectory(work_directory / "data")) as ledger,
        TableService(
            ledger, load_table_config(table / "table.toml"), live=False, record_video=False
        ) as service,
    ):
        for frame in open_file_stream(sorted(table.glob("*.mp4"))):
            service.process_frame(frame)
            if any(seat.sure and seat.hand.cards for seat in service.report.seats):
                break
    return figures | {"launch_back_into_a_round_s": measure_launch()}


def run_benchmark(module: str, path: Path) -> Figures:
    """Use a separate process, so that its peak memory and CPU affinity are its own."""
    command_line = [sys.executable, "-m", module, path]
    return json.loads(subprocess.run(command_line, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1_000_000))
    parser.add_argument(
        "--footage", type=Path, nargs="*", default=[], help="directories of other footage to audit"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        work_directory, table = Path(directory), Path(directory) / "table"
        simulate_s, _ = measure_command(
            "simulate", table, "--rounds", args.rounds, "--seed", args.seed
        )
        figures = {"simulate_s_a_round": simulate_s / args.rounds} | measure_no_profile(table)
        for other in args.footage:
            figures |= measure_other_footage(other)
        figures |= measure_video(table, work_directory) | measure_start_up(table, work_directory)
        figures |= run_benchmark("benchmarks.live", table)
        (table_4k := work_directory / "4k").mkdir()
        session = SimulatedSession(
            load_rules(SHIPPED_RULES["straights"]), args.seed, mounting=MOUNTINGS["rear-4k"]
        )
        session.write_recording(table_4k, "straights", args.rounds, 30, lambda: None)
        figures |= {
            f"4k_{name}": value
            for name, value in run_benchmark("benchmarks.live", table_4k).items()
        }
    print(json.dumps({"seed": args.seed} | {name: round(n, 2) for name, n in figures.items()}))


if __name__ == "__main__":
    main()
