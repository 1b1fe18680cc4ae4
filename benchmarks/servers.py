"""Real servers on loopback, for the tests and the benchmarks: RTSP and PostgreSQL."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import av

_CONDA_BIN = Path(__file__).parent.parent / ".venv" / "mediamtx" / "bin"
MEDIAMTX = shutil.which("mediamtx") or shutil.which("mediamtx", path=_CONDA_BIN)
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
PASSWORD = "hunter2"


def find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RtspServer:
    """mediamtx, with each video published to it in a real-time loop.

    With `tls_files`, a certificate and its key, it also serves `tls_urls`. Faults are injected by
    changing `timestamp_offset_s`, and by adding a video's index to `corrupt_next`.
    """

    def __init__(
        self, directory: Path, videos: list[Path], tls_files: tuple[Path, Path] | None = None
    ) -> None:
        self._videos, self._settings = videos, directory / "mediamtx.yml"
        self._port, tls_port = find_free_port(), find_free_port()
        self.urls, self.tls_urls = (
            [f"{scheme}://admin:{PASSWORD}@127.0.0.1:{port}/c{n}" for n in range(len(videos))]
            for scheme, port in (("rtsp", self._port), ("rtsps", tls_port))
        )
        self.send_times: list[list[float]] = [[] for _ in videos]  # when each packet went out
        self.timestamp_offset_s = 0
        self.corrupt_next: set[int] = set()
        tls_settings = tls_files and (
            f"rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{tls_port}\n"
            f"rtspServerCert: {tls_files[0]}\nrtspServerKey: {tls_files[1]}\n"
        )
        self._settings.write_text(
            f"logLevel: error\nrtspAddress: 127.0.0.1:{self._port}\nrtspTransports: [tcp]\n"
            + (tls_settings or "")
            + "".join(f"{name}: no\n" for name in ("rtmp", "hls", "webrtc", "srt"))
            + f"authInternalUsers:\n- user: admin\n  pass: {PASSWORD}\n"
            + "  permissions: [{action: publish}, {action: read}]\npaths:\n  all_others:\n"
        )

    def start(self) -> None:
        self.process = subprocess.Popen([MEDIAMTX, self._settings], cwd=self._settings.parent)
        for _ in range(200):
            with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
                break
            time.sleep(0.05)
        self._stop_event, start = threading.Event(), time.monotonic() + 0.3
        self._threads = [
            threading.Thread(target=self._publish_video, args=(n, start), daemon=True)
            for n in range(len(self._videos))
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop_event.set()
        self.process.kill()
        self.process.wait()
        for thread in self._threads:
            thread.join()

    def _publish_video(self, video_index: int, start: float) -> None:
        options = {"rtsp_transport": "tcp"}
        with (
            suppress(av.FFmpegError),
            av.open(self._videos[video_index]) as video,
            av.open(self.urls[video_index], "w", "rtsp", container_options=options) as out,
        ):
            source = video.streams.video[0]
            stream, packets = (
                out.add_stream_from_template(source),
                [p for p in video.demux(source) if p.size],
            )
            for n, stored in enumerate(itertools.cycle(packets)):
                if self._stop_event.wait(start + n / source.average_rate - time.monotonic()):
                    return
                content = bytes(stored)
                if video_index in self.corrupt_next and not stored.is_keyframe:
                    self.corrupt_next.discard(video_index)
                    # The length prefix and the NAL header stay, so that the packet is sent.
                    content = content[:5] + b"\xff" * (len(content) - 5)
                packet = av.Packet(content)
                packet.pts = packet.dts = n + int(self.timestamp_offset_s * source.average_rate)
                packet.time_base, packet.is_keyframe, packet.stream = (
                    1 / source.average_rate,
                    stored.is_keyframe,
                    stream,
                )
                self.send_times[video_index].append(time.monotonic())
                out.mux(packet)


class PostgresServer:
    """A temporary cluster with password authentication."""

    def __init__(self, connections: int = 100, durable: bool = True) -> None:
        self.directory, self.port = Path(tempfile.mkdtemp()), find_free_port()
        self.url = f"postgresql://postgres:{PASSWORD}@127.0.0.1:{self.port}"
        (self.directory / "password").write_text(PASSWORD)
        # PostgreSQL will not run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.directory, self._user)
            (self.directory / "password").chmod(0o644)
        self.run_program(
            "initdb",
            "-D",
            "data",
            "-U",
            "postgres",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "--no-sync",
            "-E",
            "UTF8",
        )
        with (self.directory / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write(f"unix_socket_directories = ''\nmax_connections = {connections}\n")
            settings.write(f"fsync = {durable}\n")

    def run_program(self, program: str, *arguments: object) -> None:
        command = [POSTGRES / program, *map(str, arguments)]
        subprocess.run(
            command, cwd=self.directory, user=self._user, check=True, stdout=subprocess.DEVNULL
        )

    def start(self) -> None:
        self.run_program("pg_ctl", "-D", "data", "-l", "log", "-w", "start")

    def stop(self) -> None:
        """Stop without a checkpoint, as in a crash."""
        self.run_program("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def __enter__(self) -> PostgresServer:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.directory)
