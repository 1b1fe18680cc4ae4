"""The key that makes an enrolled PC's staff list useless to whoever copies its data directory.

A PIN is short enough to be guessed from any hash, so the hashes are encrypted: in transit to this
key's public half, and at rest under a key derived from it. It is kept outside the data directory.
"""

import base64
from pathlib import Path
from typing import Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes, hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from filelock import FileLock

from engine.errors import InputError
from ledger.data_directory import write_private_file
from vision.video.camera_secrets import get_private_config_directory

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
_SEALED_PREFIX = "sealed:"


def encrypt_for_device(content: bytes, public_key_hex: str) -> bytes:
    """Raises ValueError if `public_key_hex` is not a valid key."""
    return _SUITE.encrypt(content, X25519PublicKey.from_public_bytes(bytes.fromhex(public_key_hex)))


def is_sealed(credential: str) -> bool:
    return credential.startswith(_SEALED_PREFIX)


class DeviceKey:
    def __init__(self, path: Path) -> None:
        try:
            self._key = X25519PrivateKey.from_private_bytes(content := path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path}: damaged; delete it and run `floor enrol` again") from error
        self.public_key_hex = self._key.public_key().public_bytes_raw().hex()
        # SIV is deterministic, so an unchanged credential has an unchanged row.
        self._cipher = AESSIV(
            HKDF(hashes.SHA256(), 64, None, b"stored credentials").derive(content)
        )

    @classmethod
    def load_or_create(cls, station: str) -> Self:
        path = get_private_config_directory() / f"device-{station}.key"
        with FileLock(path.with_name("device.lock"), 5, 0o600):
            if not path.exists():
                write_private_file(path, X25519PrivateKey.generate().private_bytes_raw())
        return cls(path)

    def decrypt_message(self, ciphertext: bytes) -> bytes:
        """The inverse of `encrypt_for_device`."""
        return _SUITE.decrypt(ciphertext, self._key)

    def seal_credential(self, credential: str, user_key: str) -> str:
        if is_sealed(credential):
            return credential
        ciphertext = self._cipher.encrypt(credential.encode(), [user_key.encode()])
        return _SEALED_PREFIX + base64.b64encode(ciphertext).decode()

    def unseal_credential(self, credential: str, user_key: str) -> str:
        try:
            ciphertext = base64.b64decode(credential.removeprefix(_SEALED_PREFIX))
            return self._cipher.decrypt(ciphertext, [user_key.encode()]).decode()
        except (InvalidTag, ValueError) as error:
            raise InputError(
                "this data directory was enrolled on another PC or account: run `floor enrol` again"
            ) from error
