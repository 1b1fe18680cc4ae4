"""Batch audits on real Dask worker processes."""

import json
import os
import signal

import pytest
from distributed import Client, LocalCluster

from rounds.table_config import load_table_config
from service.floor.batch_audit import (
    decode_status_event,
    encode_status_event,
    list_camera_segments,
    run_batch_audit,
    split_into_chunks,
)
from surveillance.reanalysis import list_differences
from vision.monitoring.events import CameraShifted, CameraStatusChanged, FrameGap
from vision.profile.schema import ZoneKey


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (
            CameraStatusChanged(1, 2.5, "Dark", 2.0, (ZoneKey(3, "ante"),)),
            {
                "Condition": {
                    "camera": 1,
                    "time_s": 2.5,
                    "fault": "Dark",
                    "since_s": 2.0,
                    "zones": [[3, "ante"]],
                }
            },
        ),
        (FrameGap(0, 3.0), {"Gap": {"camera": 0, "time_s": 3.0, "zones": []}}),
        (CameraShifted(2, 4.0, 1.5), {"Shift": {"camera": 2, "time_s": 4.0, "moved_px": 1.5}}),
    ],
)
def test_work_file_keys_are_stable(event, expected):
    assert json.loads(json.dumps(encode_status_event(event))) == expected
    assert decode_status_event(expected) == event


def test_chunked_audit_survives_a_killed_worker_and_an_interrupt(filmed, tmp_path):
    setup, expected = (
        load_table_config(filmed / "table.toml"),
        json.loads((filmed / "dealt.jsonl").read_text()),
    )
    chunks, progress_counts = (
        split_into_chunks(setup.profile, list_camera_segments(sorted(filmed.glob("*.mp4"))), 12),
        [],
    )
    assert len(chunks) == 3
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**local) as cluster, Client(cluster) as client:

        def inject_failures(done, _):
            progress_counts.append(done)
            if done == 1:
                os.kill(next(iter(client.run(os.getpid).values())), signal.SIGKILL)
            if progress_counts == [0, 1, 2]:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            list(
                run_batch_audit(
                    setup, chunks, tmp_path, cluster.scheduler_address, progress=inject_failures
                )
            )
        [report] = run_batch_audit(
            setup, chunks, tmp_path, cluster.scheduler_address, progress=inject_failures
        )
    assert progress_counts == [0, 1, 2, 2, 3]
    assert list_differences(expected, report.to_record(setup.rules)) == []
    assert not list(tmp_path.glob("*.json"))


def test_command_audits_recording_directories_on_a_local_cluster(filmed, feltsight, tmp_path):
    directories = sorted(filmed.glob("data/recordings/*/camera-*"))
    result = feltsight(
        "floor",
        "audit",
        *directories,
        "--table",
        filmed / "table.toml",
        "--work",
        tmp_path,
        "--json",
    )
    assert (
        list_differences(
            json.loads((filmed / "dealt.jsonl").read_text()), json.loads(result.stdout)
        )
        == []
    )
    assert (
        "each camera's own directory"
        in feltsight(
            "floor",
            "audit",
            filmed / "data",
            filmed / "data",
            "--table",
            filmed / "table.toml",
            ok=False,
        ).stderr
    )
