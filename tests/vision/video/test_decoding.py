"""Streams as cameras and recorders send them are decoded and recorded whole."""

import io
import itertools
import zlib

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.segment_writer import SegmentWriter
from vision.video.decoding import decode_frames, to_frame
from vision.video.frame import Frame
from vision.video.timestamps import TimestampRepairer

FPS = 10
X264 = "libx264", {"g": "25", "bf": "2", "sc_threshold": "0", "preset": "veryfast"}
X264_OPEN_GOP = "libx264", {"x264-params": "keyint=25:scenecut=0:open-gop=1:b-adapt=0"}
X265 = "libx265", {"x265-params": "keyint=25:scenecut=0:b-adapt=0:log-level=none:pools=none"}


def encode_video(container_format, encoder=X264, frame_count=250, offset_s=0, width=96):
    """Return a file's content. Each frame differs from all the others."""
    texture = np.random.default_rng(0).integers(0, 255, (16, 200, 3), np.uint8).repeat(4, 0)
    with av.open(file := io.BytesIO(), "w", container_format) as container:
        stream = container.add_stream(encoder[0], FPS, encoder[1])
        stream.cctx.width, stream.cctx.height = width, 64
        for index in range(frame_count):
            image = np.ascontiguousarray(texture.repeat(4, 1)[:, index : index + width])
            video_frame = av.VideoFrame.from_ndarray(image, "bgr24")
            video_frame.pts = offset_s * FPS + index
            container.mux(stream.encode(video_frame))
        container.mux(stream.encode(None))
    return file.getvalue()


def read_frames(content, sink=None, **options):
    with av.open(io.BytesIO(content), options=options) as container:
        return list(decode_frames(container, 0, lambda stream_s: stream_s, sink))


def get_checksums(frames):
    return [zlib.crc32(frame.luma.tobytes()) for frame in frames]


def record_frames(content, directory, **options):
    """Return the frames of `content`, after checking that the recording has the same ones."""
    closed = []
    writer = SegmentWriter(directory, "reel", 0, 10**12, closed.append)
    frames = read_frames(content, writer, **options)
    assert writer.error_message is None
    recorded, recorded_times_s = [], []
    for segment, path in zip(closed, sorted(directory.rglob("*.mp4")), strict=True):
        segment_frames = read_frames(path.read_bytes())
        shift_s = (segment.start_ms - 10**12) / 1000 - segment_frames[0].time_s
        # An open GOP's key frame ends one segment and starts the next.
        is_repeated = recorded[-1:] == get_checksums(segment_frames[:1])
        recorded += get_checksums(segment_frames[is_repeated:])
        recorded_times_s += [frame.time_s + shift_s for frame in segment_frames[is_repeated:]]
    assert recorded == get_checksums(frames)
    assert recorded_times_s == pytest.approx([frame.time_s for frame in frames], abs=0.01)
    return frames


def get_duration_s(frames):
    return frames[-1].time_s - frames[0].time_s + 1 / FPS


@pytest.mark.parametrize(
    ("container_format", "encoder"),
    [("mp4", X264), ("mpeg", X264), ("avi", X264), ("mp4", X265), ("mpegts", X264_OPEN_GOP)],
)
def test_every_frame_is_recorded_at_its_time(tmp_path, container_format, encoder):
    frames = record_frames(encode_video(container_format, encoder), tmp_path)
    assert (len(frames), get_duration_s(frames)) == (250, pytest.approx(25, abs=0.15))


def test_h265_joined_between_key_frames_without_parameter_sets_is_recorded(tmp_path):
    content = encode_video("mpegts", X265, frame_count=75)
    with av.open(io.BytesIO(content)) as container:
        position = [packet.pos for packet in container.demux() if packet.size][3]
    content = content[: 3 * 188] + content[position:]
    options = {"probesize": "1000", "analyzeduration": "1"}
    with av.open(io.BytesIO(content), options=options) as container:
        assert container.streams.video[0].cctx.width == 0
    assert len(record_frames(content, tmp_path, **options)) >= 50


@pytest.mark.parametrize("offset_s", [0, 3600, 90_000])
def test_joined_files_are_continuous_and_marked_at_the_join(tmp_path, offset_s):
    content = encode_video("mpegts", frame_count=30, offset_s=20)
    content += encode_video("mpegts", frame_count=20, offset_s=offset_s, width=128)
    frames = record_frames(content, tmp_path)
    assert get_duration_s(frames) == pytest.approx(5, abs=0.05)
    assert [index for index, frame in enumerate(frames) if frame.follows_gap] == [30]


def test_an_undecodable_packet_is_skipped(tmp_path):
    content = bytearray(encode_video("mp4", frame_count=100))
    with av.open(io.BytesIO(content)) as container:
        position = [packet.pos for packet in container.demux() if packet.size][58]
    content[position : position + 4] = b"\xff" * 4
    assert len(record_frames(bytes(content), tmp_path)) >= 98


@pytest.mark.parametrize(("height", "matrix"), [(720, "itu709"), (576, "itu601")])
def test_untagged_video_is_bt709_if_it_is_high_definition(height, matrix):
    image = np.full((height, 1280, 3), (46, 44, 176), np.uint8)
    video_frame = av.VideoFrame.from_ndarray(image, "bgr24")
    assert to_frame(0, 0, video_frame).bgr[0, 0] == pytest.approx(image[0, 0], abs=3)
    video_frame = video_frame.reformat(format="yuv420p", dst_colorspace=matrix)
    video_frame.colorspace = 2
    assert to_frame(0, 0, video_frame).bgr[0, 0] == pytest.approx(image[0, 0], abs=3)


def test_encoded_recordings_keep_their_colours_and_follow_a_size_change(tmp_path):
    writer = SegmentWriter(tmp_path, "reel", 0, 10**12, lambda _: None)
    for time_s, height in enumerate((720, 600)):
        image = np.full((height, 640, 3), (46, 44, 176), np.uint8)
        writer.encode_frame(Frame.from_bgr(0, time_s, image))
    writer.close_segment()
    frames = [read_frames(path.read_bytes())[0] for path in sorted(tmp_path.rglob("*.mp4"))]
    assert [len(frame.luma) for frame in frames] == [720, 600]
    assert frames[0].bgr[0, 0] == pytest.approx(image[0, 0], abs=3)


@given(st.lists(st.none() | st.floats(-1e5, 1e5) | st.floats(0, 3), max_size=30))
def test_repaired_timestamps_increase_in_bounded_steps(timestamps_s):
    repairer = TimestampRepairer("rtsp", FPS)
    times_s = [repairer.repair_timestamp(timestamp_s) for timestamp_s in timestamps_s]
    assert all(0 < b - a <= 4.001 for a, b in itertools.pairwise(times_s))
