"""Snapshots of the active rules, profile and models, identified by their SHA-256."""

import json
from collections.abc import Callable
from functools import cache
from importlib import metadata

from engine.registry import dump_rules, parse_rules
from ledger.chain import Body, PendingEvent, compute_sha256, encode_canonical_json
from models.runtime import list_checksums
from rounds.table_config import TableConfig
from vision.profile.schema import Profile
from vision.video.camera_secrets import redact_url


@cache
def get_software_versions() -> Body:
    release = next((d.version for d in metadata.distributions(name="feltsight")), "unreleased")
    return {"release": release, "models": list_checksums()}


def build_config_event(config: TableConfig, reel: str) -> PendingEvent:
    profile = config.profile.model_dump(mode="json")
    for camera in profile["cameras"]:
        camera["source"] = camera["source"] and redact_url(camera["source"])
    parts = {"profile": profile, "rules": dump_rules(config.rules)}
    contents = {name: encode_canonical_json(part).encode() for name, part in parts.items()}
    body = {name: compute_sha256(content) for name, content in contents.items()}
    names = {"table": config.profile.name, "game": config.rules.name}
    return PendingEvent(
        "setup",
        body | names | get_software_versions(),
        reel,
        blobs={compute_sha256(c): c for c in contents.values()},
    )


def load_stored_config(body: Body, read_blob: Callable[[str], bytes]) -> TableConfig:
    """Load the configuration whose hashes are in the `profile` and `rules` keys of `body`."""
    return TableConfig(
        Profile.model_validate_json(read_blob(body["profile"])),
        parse_rules(json.loads(read_blob(body["rules"])), "the stored rules"),
    )
