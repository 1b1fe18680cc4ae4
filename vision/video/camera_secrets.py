"""Keeps camera URLs that may hold a password in an owner-only store, outside the profile.

A profile then has a reference such as `rtsp://camera-2:554/#secret-1f2e3d4c`. The whole URL is
stored, because cameras take passwords and tokens in the user information, the path or the query.
"""

import re
import secrets
import tomllib
from contextlib import suppress
from pathlib import Path

import platformdirs
import tomli_w
from filelock import FileLock

from engine.errors import InputError
from engine.settings_files import read_toml, write_atomic

_REFERENCE = re.compile(r"/#(secret-[0-9a-f]{8})$")
_HOST_AND_PORT = re.compile(r"(?P<host>[\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?")
_MAY_HOLD_SECRET = re.compile(r"[@?=&;]|/[0-9A-Za-z]{16}")
_PASSWORD_PARAMETER = re.compile(
    r"(?i)((?:pass|passwd|password|pwd|token|auth)=).*?(?=&|_channel=|$)"
)
_QUOTED_URL = re.compile(rb"""(?i)"rtsps?://(?:[^"\\\n]|\\.)*"|'rtsps?://[^'\n]*'""")
_HIDDEN_HOST = "hidden"


def get_private_config_directory() -> Path:
    """Create and return the directory for secrets that must not be in a data directory."""
    directory = platformdirs.user_config_path("feltsight", appauthor=False)
    directory.mkdir(0o700, parents=True, exist_ok=True)
    return directory


def redact_url(source: str) -> str:
    """Return the scheme and host of a URL, or any other `source` unchanged."""
    scheme, separator, rest = source.partition("://")
    if not separator:
        return source
    authority = re.split("[/?#]", rest)[0]
    path, match = rest[len(authority) :], _HOST_AND_PORT.fullmatch(authority.rpartition("@")[2])
    if match and "@" not in path:
        return f"{scheme}://{match[0]}"
    # An "@" in the path belongs to a parameter, or else ends a password that contains "/". In the
    # second case what looks like the port, or like the host after an "@", is part of the password.
    is_parameter = "@" not in authority and "=" in path.partition("@")[0]
    return f"{scheme}://{match['host'] if match and is_parameter else _HIDDEN_HOST}"


def may_hold_secret(source: str) -> bool:
    return bool(_MAY_HOLD_SECRET.search(source.partition("://")[2]))


def _remove_passwords(url: str) -> str:
    return _PASSWORD_PARAMETER.sub(r"\1", re.sub("://[^/?#]*@", "://", url))


def _get_store_path() -> Path:
    return get_private_config_directory() / "camera-secrets.toml"


def _read_store() -> dict[str, str]:
    path = _get_store_path()
    return {key: str(url) for key, url in read_toml(path).items()} if path.exists() else {}


def protect_source(source: str, is_current: bool = True) -> str:
    """Store `source` and return its reference, or return it unchanged if it holds no secret.

    URLs that differ only in their credentials share one reference, so a new password erases the
    old one, and a restored profile uses the new one. If `is_current` is false, the stored
    credentials are kept.
    """
    if not may_hold_secret(source):
        return source
    try:
        path, identity = _get_store_path(), _remove_passwords(source)
        with FileLock(path.with_suffix(".lock"), 5, 0o600):
            store = _read_store()
            matching = (key for key, url in store.items() if _remove_passwords(url) == identity)
            key = next(matching, f"secret-{secrets.token_hex(4)}")
            if is_current or key not in store:
                write_atomic(path, tomli_w.dumps(store | {key: source}).encode(), owner_only=True)
    except OSError as error:
        raise InputError(f"the camera's password cannot be stored: {error}") from error
    return f"{redact_url(identity)}/#{key}"


def protect_profile_text(content: bytes, is_current: bool) -> bytes:
    """Apply `protect_source` to each quoted camera URL in the TOML text `content`."""

    def replace_url(match: re.Match[bytes]) -> bytes:
        url = match[0][1:-1].decode(errors="replace")
        with suppress(ValueError):
            url = tomllib.loads(f"url = {match[0].decode()}")["url"]
        return f'"{protect_source(url, is_current)}"'.encode() if may_hold_secret(url) else match[0]

    return _QUOTED_URL.sub(replace_url, content)


def resolve_secret_reference(source: str) -> str:
    """Return the stored URL if `source` is a reference, and otherwise `source`."""
    if not (match := _REFERENCE.search(source)):
        return source
    url = _read_store().get(match[1])
    # A profile that was edited to name another host must not connect to the stored one.
    if url is None or redact_url(_remove_passwords(url)) != redact_url(source):
        raise InputError("its password is not stored on this PC: add it again with `calibrate`")
    return url
