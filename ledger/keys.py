"""A station's signing key. A station is the data directory of a table, desk or centre."""

import re
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from engine.errors import InputError

_MAX_KEY_FILE_BYTES = 10_000


def encode_key_hex(key: Ed25519PublicKey) -> str:
    return key.public_bytes_raw().hex()


def decode_key_hex(text: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(bytes.fromhex(text))


def get_station_id(key: Ed25519PublicKey) -> str:
    return encode_key_hex(key)[:16]


def is_signed_by(key: Ed25519PublicKey, signature: bytes, message: bytes) -> bool:
    try:
        key.verify(signature, message)
    except InvalidSignature, TypeError:
        return False
    return True


def encode_private_pem(key: Ed25519PrivateKey) -> bytes:
    return key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())


def encode_public_pem(key: Ed25519PublicKey) -> bytes:
    return key.public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo)


def load_private_key(path: Path) -> Ed25519PrivateKey:
    try:
        if isinstance(
            key := forms.load_pem_private_key(path.read_bytes(), None), Ed25519PrivateKey
        ):
            return key
    except ValueError, TypeError, UnsupportedAlgorithm:
        pass
    raise InputError(f"{path}: not a Feltsight signing key, or damaged")


def load_public_key(path_or_hex: str | Path) -> Ed25519PublicKey:
    """Load from a PEM file, or from the 64 hexadecimal digits that `verify` prints."""
    if re.fullmatch("[0-9a-fA-F]{64}", str(path_or_hex).strip()):
        return decode_key_hex(str(path_or_hex).strip())
    with Path(path_or_hex).open("rb") as file:
        pem = file.read(_MAX_KEY_FILE_BYTES)
    try:
        if isinstance(key := forms.load_pem_public_key(pem), Ed25519PublicKey):
            return key
    except ValueError, UnsupportedAlgorithm:
        pass
    raise InputError(
        f"{path_or_hex}: not a table's public key; use table.pub from its data directory"
    )
