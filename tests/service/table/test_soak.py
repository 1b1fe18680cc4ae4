"""The short form of the soak benchmark."""

import pytest

from benchmarks.servers import MEDIAMTX
from benchmarks.soak import run_soak

FAULT_NAMES = ["kill", "full_disk", "clock_jump", "recognition_exception", "camera_exception"]


@pytest.mark.skipif(not MEDIAMTX, reason="mediamtx is not installed")
def test_every_fault_is_alarmed_and_recovered_from_and_no_round_is_lost(tmp_path_factory):
    # A short path, because a socket is bound in it.
    directory = tmp_path_factory.mktemp("soak")
    figures = run_soak(directory, 1, 1, 1, has_floor=False, fault_names=FAULT_NAMES)
    assert figures["rounds_announced"] >= len(FAULT_NAMES)
    assert sorted(figures["max_alarm_s"]) == sorted(FAULT_NAMES[1:])
    for name in ("rounds_lost", "rounds_doubled", "unexpected_restarts", "verify_errors"):
        assert not figures[name], figures
    assert (figures["media_deleted"], figures["password_leaked"]) == (False, False)
