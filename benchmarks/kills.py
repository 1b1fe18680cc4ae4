"""Kills a recording table at random moments, and checks what is left each time."""

import argparse
import itertools
import json
import multiprocessing
import os
import random
import tempfile
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

import av
import numpy as np

from benchmarks.scripted import ROUND_S, build_scripted_config, generate_round
from engine.errors import InputError
from ledger.data_directory import DataDirectory
from ledger.repository import RoundRepository
from ledger.search import RoundQuery
from ledger.store import Ledger
from ledger.users import Role, User
from ledger.verification import verify_directory
from service.table.table_service import TableService
from vision.video.file_sources import VideoSegment, read_segments

_FPS = 30
_SPEED = 40  # times real time, so that most kills land in the middle of some write


def _write_video(path: Path) -> None:
    """Two minutes of small H.264, with a key frame every 4 s as many cameras have."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", _FPS, {"g": str(4 * _FPS), "preset": "ultrafast"})
        stream.width, stream.height = 64, 48
        for n in range(120 * _FPS):
            video_frame = av.VideoFrame.from_ndarray(
                np.full((48, 64, 3), n % 255, np.uint8), "bgr24"
            )
            video.mux(stream.encode(video_frame))
        video.mux(stream.encode(None))


def _run_table(directory: Path, video_path: Path, seed: int, sender: Connection) -> None:
    """Send each announced round and frame time to `sender`, until the process is killed."""
    config, rng = build_scripted_config(), random.Random(seed)
    service = TableService(
        Ledger(DataDirectory(directory)), config, lambda r: sender.send(("round", r)), live=False
    )
    service.finish_round()
    moments = itertools.chain.from_iterable(
        generate_round(config, rng, n * ROUND_S) for n in itertools.count()
    )
    (due_s, seen), started = next(moments), time.monotonic()
    for frame in read_segments(0, [VideoSegment(video_path)], sink=service.video_sinks[0]):
        sender.send(("frame", frame.time_s))
        while due_s <= frame.time_s:
            service.apply_camera_events(due_s, seen)
            due_s, seen = next(moments)
        time.sleep(max(0, started + frame.time_s / _SPEED - time.monotonic()))


def _measure_recorded_s(paths: list[Path]) -> float:
    frames = 0
    for path in paths:
        try:
            frames += sum(1 for _ in read_segments(0, [VideoSegment(path)]))
        except InputError:
            continue
    return frames / _FPS


def kill_repeatedly(work_directory: Path, kills: int, seed: int) -> Counter[str]:
    rng, directory, counts, shown = random.Random(seed), work_directory / "data", Counter[str](), []
    _write_video(video_path := work_directory / "camera.mp4")
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["service.table.table_service", "ledger.verification", "ledger.repository"]
    )
    for _ in range(kills):
        earlier, (receiver, sender), given_s = (
            set(directory.rglob("*.mp4")),
            processes.Pipe(False),
            0.0,
        )
        table = processes.Process(
            target=_run_table, args=(directory, video_path, rng.getrandbits(32), sender)
        )
        table.start()
        sender.close()
        until_s, killed = rng.uniform(0, 2.2 * ROUND_S), False
        try:
            while True:
                kind, payload = receiver.recv()
                shown += [payload] * (kind == "round")
                given_s = payload if kind == "frame" else given_s
                if given_s >= until_s and not killed:
                    time.sleep(rng.uniform(0, 0.02))
                    table.kill()
                    killed = True
        except EOFError, OSError:
            table.join()
        assert killed, "the table stopped by itself"
        lost_s = given_s - _measure_recorded_s(sorted(set(directory.rglob("*.mp4")) - earlier))
        counts["most_video_lost_s"] = max(counts["most_video_lost_s"], round(lost_s, 2))
        counts.update(kills=1, verified=verify_directory(directory).ok)
    with Ledger(DataDirectory(directory)) as ledger:
        stored = {
            r["id"]: r
            for r in RoundRepository(ledger, User("", Role.SURVEILLANCE)).iterate_records(
                RoundQuery()
            )
        }
    counts["rounds_shown"] = len(shown)
    counts["rounds_lost"] = sum(stored.get(record["id"]) != record for record in shown)
    counts["rounds_doubled"] = len(shown) - len({record["id"] for record in shown})
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=int.from_bytes(os.urandom(2)))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work_directory:
        print(
            json.dumps(
                {"seed": args.seed} | kill_repeatedly(Path(work_directory), args.kills, args.seed)
            )
        )


if __name__ == "__main__":
    main()
