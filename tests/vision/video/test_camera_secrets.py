"""Camera passwords stay out of profiles and of everything that is shown or stored."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from vision.video.camera_secrets import (
    get_private_config_directory,
    protect_profile_text,
    protect_source,
    redact_url,
    resolve_secret_reference,
)

URL_TEMPLATES = (
    "rtsp://admin:{}@camera.test:554/live",
    "rtsp://camera.test:554/user=admin&password={}&channel=1",
    "rtsp://camera.test/live?token={}",
    "rtsps://admin:{0}@camera.test/live?password={0}",
)


@pytest.fixture(autouse=True)
def _isolated_config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("rtsp://camera-2:554/user=admin&password=Vegas@2027xyz&channel=1", "rtsp://camera-2"),
        ("rtsp://me:p@ss@camera.test:554/live", "rtsp://camera.test:554"),
        ("rtsp://me:p@ss/word@camera.test:554/live", "rtsp://hidden"),
        ("rtsps://[::1]:322/0123456789abcdef", "rtsps://[::1]:322"),
        ("camera-1.mp4", "camera-1.mp4"),
    ],
)
def test_redaction_keeps_only_an_unambiguous_host(source, expected):
    assert redact_url(source) == expected


@given(st.sampled_from(URL_TEMPLATES), st.text("Z9@/:?#=&", min_size=1, max_size=8))
def test_no_part_of_a_password_survives_redaction(template, password):
    assert not set("Z9") & set(redact_url(template.format(password)))


@pytest.mark.parametrize("template", URL_TEMPLATES[:3])
def test_a_new_password_replaces_the_old_one_under_the_same_reference(template):
    old_url, new_url = template.format("Reno26"), template.format("Vegas@27")
    reference = protect_source(old_url)
    assert protect_source(new_url) == reference
    history = protect_profile_text(f"# old\r\nsource = '{old_url}'\r\n".encode(), is_current=False)
    assert resolve_secret_reference(history.decode().split('"')[1]) == new_url
    store = get_private_config_directory() / "camera-secrets.toml"
    assert ("Reno26" in store.read_text(), store.stat().st_mode & 0o777) == (False, 0o600)
    assert (protect_source(reference), "Vegas" in reference) == (reference, False)


def test_a_reference_works_only_on_this_pc_and_for_its_own_host():
    reference = protect_source("rtsp://admin:secret@camera.test/live")
    for source in (reference.replace("camera", "other"), "rtsp://camera.test/#secret-00000000"):
        with pytest.raises(InputError, match="not stored on this PC"):
            resolve_secret_reference(source)
    assert protect_source("rtsp://camera.test/live") == "rtsp://camera.test/live"
