"""Reads a profile from its TOML file, and encodes one as TOML."""

from pathlib import Path

import tomli_w

from engine.errors import InputError
from engine.settings_files import MAX_SETTINGS_BYTES, read_toml, validate_model
from vision.profile.schema import Profile


def load_profile(path: Path) -> Profile:
    """Raise InputError, naming the key, if the file at `path` is not a valid profile."""
    return validate_model(Profile, read_toml(path), path)


def encode_profile(profile: Profile) -> bytes:
    """Return `profile` as TOML, without the keys that are at their defaults."""
    settings = {"format": profile.format} | profile.model_dump(exclude_defaults=True)
    content = tomli_w.dumps(settings | {"name": profile.name, "rules": profile.rules}).encode()
    if len(content) > MAX_SETTINGS_BYTES:
        raise InputError(f"the profile would be over {MAX_SETTINGS_BYTES:,} bytes")
    return content
