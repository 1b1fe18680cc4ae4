"""An evidence file: a ZIP whose comment is a signature over every byte before it."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from engine.errors import InputError
from engine.settings_files import open_atomic
from ledger import keys, schema
from ledger.chain import Body, Event, compute_sha256, get_time_ms, to_local_datetime
from ledger.images import get_image_suffix, list_image_hashes
from ledger.repository import StoredRound
from ledger.verification import VerificationResult
from ledger.video_recorder import hash_file

# Format 2 adds WebP images, expired images and attachments.
FORMAT = 2
MAX_MANIFEST_BYTES = 100_000_000
_LABEL = b"feltsight-evidence "
_COMMENT_BYTES = len(_LABEL) + 64 + 1 + 128
_BINARY_COLUMNS = "previous", "signature"


def _compute_signed_digest(path: Path) -> bytes:
    digest, remaining_bytes = hashlib.sha256(_LABEL), path.stat().st_size - _COMMENT_BYTES
    with path.open("rb") as file:
        while remaining_bytes > 0 and (chunk := file.read(min(remaining_bytes, 1 << 20))):
            digest.update(chunk)
            remaining_bytes -= len(chunk)
    return digest.digest()


def _build_signature_comment(key: Ed25519PublicKey, signature: bytes) -> bytes:
    return _LABEL + f"{keys.encode_key_hex(key)} {signature.hex()}".encode()


def _get_clip_name(segment: Body) -> str:
    return f"clips/camera-{segment['camera'] + 1}-{segment['start_ms']}.mp4"


def _get_config_names(events: Sequence[Event]) -> dict[str, str]:
    """Map the archive name of each profile and rules file that `events` refer to, to its hash."""
    return {
        f"setup/{part}-{event.details[part]}.json": event.details[part]
        for event in events
        for part in ("profile", "rules")
        if part in event.details
    }


def _list_images(events: Sequence[Event]) -> list[str]:
    return sorted({sha256 for event in events for sha256 in list_image_hashes(event.details)})


def _encode_round_json(event: Event) -> bytes:
    return json.dumps(event.details["record"], indent=2).encode()


def export_evidence(
    stored_round: StoredRound,
    report_pdf: bytes,
    path: Path,
    attachments: Mapping[str, bytes | Path] | None = None,
) -> None:
    """Like the report, `attachments` are made at export and covered by the exporter's key."""
    repository, station = stored_round.repository, stored_round.row.station
    retained_segments = [
        segment
        for segment in stored_round.segments
        if stored_round.get_segment_path(segment).exists()
    ]
    segment_events = repository.get_events(
        station, schema.events.c.seq.in_([segment.seq for segment in retained_segments])
    )
    events = sorted(
        [e for e in stored_round.events if e.station == station] + segment_events,
        key=lambda e: e.seq,
    )
    files: dict[str, bytes | Path] = {
        **(attachments or {}),
        "report.pdf": report_pdf,
        "round.json": _encode_round_json(stored_round.final_event),
    }
    files |= {
        name: stored_round.read_blob(blob) for name, blob in _get_config_names(events).items()
    }
    images = {sha256: stored_round.read_blob(sha256) for sha256 in _list_images(events)}
    files |= {f"pictures/{name}{get_image_suffix(c)}": c for name, c in images.items() if c}
    for event in segment_events:
        files[_get_clip_name(event.details)] = clip = (
            repository.recordings_root / event.details["name"]
        )
        if hash_file(clip) != event.details["sha256"]:
            raise InputError(f"{clip}: changed since it was recorded; it cannot be exported")
    manifest = {
        "format": FORMAT,
        "table_key": keys.encode_key_hex(repository.get_table_key(station)),
        "round": stored_round.title,
        "exported_by": repository.user.name,
        "exported": to_local_datetime(get_time_ms()).isoformat(timespec="seconds"),
        "files": {
            n: hash_file(c) if isinstance(c, Path) else compute_sha256(c) for n, c in files.items()
        },
        "expired_images": [sha256 for sha256, content in images.items() if not content],
        "attachments": list(attachments or ()),
        "events": [e.row | {name: e.row[name].hex() for name in _BINARY_COLUMNS} for e in events],
    }
    repository.log_action(
        "exported evidence", round=stored_round.title, reel=stored_round.row.reel, file=path.name
    )
    key = repository.ledger.key
    with open_atomic(path, owner_only=True) as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = bytes(_COMMENT_BYTES)
            archive.writestr("manifest.json", json.dumps(manifest, indent=1))
            for name, content in files.items():
                archive.writestr(
                    name, content.read_bytes() if isinstance(content, Path) else content
                )
        file.flush()
        file.seek(-_COMMENT_BYTES, os.SEEK_END)
        file.write(
            _build_signature_comment(
                key.public_key(), key.sign(_compute_signed_digest(Path(file.name)))
            )
        )


def _check_contents(
    archive: zipfile.ZipFile, trusted_keys: Sequence[Ed25519PublicKey], result: VerificationResult
) -> None:
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ValueError("it has been recompressed")
    if archive.getinfo("manifest.json").file_size > MAX_MANIFEST_BYTES:
        raise ValueError(f"its manifest is over {MAX_MANIFEST_BYTES:,} bytes")
    manifest = json.loads(archive.read("manifest.json"))
    if manifest["format"] not in range(1, FORMAT + 1):
        raise ValueError(f"its format is {manifest['format']}, which needs a newer Feltsight")
    key = keys.decode_key_hex(manifest["table_key"])
    result.key = keys.encode_key_hex(key)
    result.check_key(key, trusted_keys, "the round")
    events = [
        Event(**e | {n: bytes.fromhex(e[n]) for n in _BINARY_COLUMNS}) for e in manifest["events"]
    ]
    # These hashes are signed by the table, whoever exported the file.
    signed_hashes = _get_config_names(events)
    for sha256 in set(_list_images(events)) - set(manifest.get("expired_images", ())):
        name = f"pictures/{sha256}.jpg"
        signed_hashes[name if name in manifest["files"] else f"pictures/{sha256}.webp"] = sha256
    for event in events:
        result.add_error(None if event.is_signed(key) else f"{event} was changed")
        if event.kind == "segment":
            signed_hashes[_get_clip_name(event.details)] = event.details["sha256"]
            result.segment_count += 1
        elif event.kind == "round":
            signed_hashes["round.json"], result.round_count = (
                compute_sha256(_encode_round_json(event)),
                1,
            )
    derived_names = "report.pdf", *manifest.get("attachments", ())
    expected = {name: manifest["files"][name] for name in derived_names} | signed_hashes
    for name in sorted({*expected, *archive.namelist()} - {"manifest.json"}):
        if name not in archive.namelist():
            result.add_error(f"{name} is missing")
            continue
        try:
            is_intact = compute_sha256(archive.read(name)) == expected.get(name)
        except zipfile.BadZipFile:
            is_intact = False
        result.add_error(
            None if is_intact else f"{name} was {'changed' if name in expected else 'added'}"
        )


def verify_evidence(
    path: Path, trusted_keys: Sequence[Ed25519PublicKey] = ()
) -> VerificationResult:
    result = VerificationResult(is_trusted=bool(trusted_keys))
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _COMMENT_BYTES))
        comment = file.read()
    try:
        with zipfile.ZipFile(path) as archive:
            _check_contents(archive, trusted_keys, result)
    except (
        zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, AttributeError,
        EOFError, OSError, RuntimeError,
    ) as error:  # fmt: skip
        result.add_error(f"{path.name} is not an evidence file, or is damaged: {error}")
    try:
        signer, signature = comment.removeprefix(_LABEL).decode().split(" ")
        key, raw = keys.decode_key_hex(signer), bytes.fromhex(signature)
    except ValueError:
        result.add_error("the file's signature is missing or damaged")
        return result
    result.exported_by_key = keys.encode_key_hex(key)
    if comment != _build_signature_comment(key, raw) or not keys.is_signed_by(
        key, raw, _compute_signed_digest(path)
    ):
        result.add_error(
            "the file's signature does not match: it was changed after it was exported"
        )
    elif result.exported_by_key != result.key:
        result.check_key(key, trusted_keys, "the report")
    return result
