"""Measures the dealer's window over a recording table: RTSP latency, or memory over a shift."""

import argparse
import bisect
import json
import os
import tempfile
import time
import zlib
from contextlib import ExitStack
from pathlib import Path

import av
import numpy as np
from PyQt6.QtCore import Qt, QTimer

from benchmarks.servers import RtspServer
from dealer_ui.window import DealerWindow
from dealer_ui.worker import TableWorker
from ledger.data_directory import DataDirectory
from ledger.store import Ledger
from ledger.verification import verify_directory
from rounds.table_config import load_table_config
from service.table.table_service import TableService
from vision.video.file_sources import VideoSegment, merge_streams, read_duration_s, read_segments
from vision.video.live_sources import open_live_stream
from widgets.application import get_application

# A packet is framed one way in a file and another in a stream, but ends the same.
_TAIL_BYTES = 256


def _read_process_status(key: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key))


def _run_window(service: TableService, stream, on_tick) -> None:
    """Run until `on_tick`, which is called every 4 ms on the GUI thread, returns true."""
    app, worker = get_application(), TableWorker(service, stream)
    (window := DealerWindow(worker, None, [])).show()
    (timer := QTimer()).setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: (on_tick(window) or worker.stream_ended.is_set()) and app.exit())
    timer.start(4)
    worker.start()
    app.exec()
    worker.stop()
    assert not worker.error, worker.error


def _compute_packet_checksums(paths: list[Path]) -> list[int]:
    checksums = []
    for path in paths:
        with av.open(path) as video:
            checksums += [
                zlib.crc32(bytes(packet)[-_TAIL_BYTES:]) for packet in video.demux() if packet.size
            ]
    return checksums


def measure_live(table: Path, work_directory: Path) -> dict[str, float]:
    config, videos = load_table_config(table / "table.toml"), sorted(table.glob("camera-*.mp4"))
    server, length_s = RtspServer(work_directory, videos), read_duration_s(videos[0])
    numbers = [
        {checksum: n for n, checksum in enumerate(_compute_packet_checksums([video]))}
        for video in videos
    ]
    arrivals: list[list[tuple[float, int]]] = [[] for _ in videos]
    cameras = {zone.key: zone.camera - 1 for zone in config.profile.zones}
    painted: dict[object, tuple[int, float, float]] = {}
    tick_times = []
    with ExitStack() as stack:
        service = stack.enter_context(
            TableService(
                stack.enter_context(Ledger(DataDirectory(work_directory / "data"))), config
            )
        )
        for sink, camera_items, frame_indices in zip(
            service.video_sinks, arrivals, numbers, strict=True
        ):

            def copy_packet(
                timed_packet,
                original=sink.write_packet,
                camera_items=camera_items,
                frame_indices=frame_indices,
            ):
                checksum = zlib.crc32(bytes(timed_packet.packet)[-_TAIL_BYTES:])
                camera_items.append((timed_packet.time_s, frame_indices.get(checksum, -1)))
                original(timed_packet)

            sink.write_packet = copy_packet

        def on_tick(window: DealerWindow) -> bool:
            tick_times.append(time.monotonic())
            report = window.table_widget.view.report
            for hand in (report.dealer, *(s.hand for s in report.seats if s.result)):
                if hand.sure and (key := (report.number, hand.zone)) not in painted:
                    stationary_since_s = service.session.observations[hand.zone].stationary_since_s
                    window.table_widget.repaint()
                    painted[key] = cameras[hand.zone], stationary_since_s, time.monotonic()
            return bool(arrivals[0]) and arrivals[0][-1][0] > length_s - 3

        get_application()
        server.start()
        stack.callback(server.stop)
        time.sleep(0.5)
        rtsp_cameras = [
            c.model_copy(update={"source": url})
            for c, url in zip(config.profile.cameras, server.urls, strict=True)
        ]
        _run_window(
            service,
            open_live_stream(rtsp_cameras, service.video_sinks, service.started_monotonic_s),
            on_tick,
        )
    delays = []
    for camera, stationary_since_s, shown in painted.values():
        _, number = arrivals[camera][bisect.bisect(arrivals[camera], (stationary_since_s,))]
        delays.append(1000 * (shown - server.send_times[camera][number]))
    missing = 0
    for camera, frame_indices in enumerate(numbers):
        kept = _compute_packet_checksums(
            sorted(work_directory.glob(f"data/recordings/*/camera-{camera + 1}/*/*"))
        )
        missing += abs(frame_indices[kept[-1]] - frame_indices[kept[0]] + 1 - len(kept))
    return {
        "hands": len(delays),
        "latency_median_ms": float(np.median(delays)),
        "latency_p95_ms": float(np.percentile(delays, 95)),
        "frames_missing": missing,
        "longest_stall_ms": 1000 * float(np.diff(tick_times[50:]).max()),
        "memory_mb": _read_process_status("VmHWM") / 1000,
    }


def measure_shift(table: Path, work_directory: Path, rounds: int) -> dict[str, object]:
    config, videos = load_table_config(table / "table.toml"), sorted(table.glob("camera-*.mp4"))
    length_s, stored, samples = read_duration_s(videos[0]), [], {}
    sample_rounds = {max(1, rounds * n // 8) for n in range(1, 9)}

    def on_round(record: dict) -> None:
        stored.append(all(seat["sure"] for seat in record["seats"]))
        if len(stored) in sample_rounds:
            files = len(list(Path("/proc/self/fd").iterdir()))
            samples[len(stored)] = {
                "mb": _read_process_status("VmRSS") // 1000,
                "threads": _read_process_status("Threads"),
                "files": files,
            }

    with (
        Ledger(DataDirectory(work_directory / "data")) as ledger,
        TableService(ledger, config, on_round, live=False) as service,
    ):
        loops = [[VideoSegment(video, n * length_s) for n in range(rounds + 1)] for video in videos]
        stream = merge_streams(
            [
                read_segments(n, camera_items, sink=service.video_sinks[n])
                for n, camera_items in enumerate(loops)
            ]
        )
        _run_window(service, stream, lambda _: len(stored) >= rounds)
    size = sum(path.stat().st_size for path in (work_directory / "data").glob("ledger*"))
    started, result = time.perf_counter(), verify_directory(work_directory / "data")
    return {
        "rounds": len(stored),
        "all_sure": sum(stored),
        "after": samples,
        "ledger_kb_a_round": size // len(stored) // 1000,
        "verified": result.ok,
        "verify_s": round(time.perf_counter() - started, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a directory that `feltsight simulate` wrote")
    parser.add_argument("--shift", type=int, metavar="ROUNDS", help="loop it at speed instead")
    args = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as work_directory:
        print(
            json.dumps(
                measure_shift(args.table, Path(work_directory), args.shift)
                if args.shift
                else measure_live(args.table, Path(work_directory))
            )
        )


if __name__ == "__main__":
    main()
