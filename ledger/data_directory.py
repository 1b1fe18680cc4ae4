"""The layout of a data directory. Only its owner can read its files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

import platformdirs

from engine.settings_files import fsync_directory, write_atomic


def open_private_file(path: Path, mode: str = "xb") -> BinaryIO:
    """Open with mode 0o600, unbuffered, so that written data survives a process crash."""
    return open(path, mode, 0, opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[return-value]


def create_private_directory(path: Path) -> Path:
    for directory in reversed([path, *path.parents]):
        if not directory.exists():
            directory.mkdir(0o700, exist_ok=True)
            fsync_directory(directory.parent)
    return path


def write_private_file(path: Path, content: bytes) -> None:
    write_atomic(path, content, owner_only=True)


def read_cursor(path: Path) -> int:
    """Return the sequence number in the file at `path`, or 0 if there is no such file."""
    return int(path.read_text()) if path.exists() else 0


@dataclass(frozen=True)
class DataDirectory:
    path: Path

    @classmethod
    def from_option(cls, path: Path | None) -> Self:
        return cls(path or platformdirs.user_data_path("feltsight", appauthor=False))

    @property
    def ledger(self) -> Path:
        return self.path / "ledger.sqlite"

    @property
    def private_key(self) -> Path:
        return self.path / "table.key"

    @property
    def public_key(self) -> Path:
        return self.path / "table.pub"

    @property
    def head(self) -> Path:
        """The signed chain head, which reveals a truncated ledger."""
        return self.path / "head"

    @property
    def recordings(self) -> Path:
        return self.path / "recordings"

    @property
    def floor(self) -> Path:
        """The connection settings of an enrolled table or desk."""
        return self.path / "floor.toml"

    @property
    def centre(self) -> Path:
        """The connection settings of the floor's centre."""
        return self.path / "centre.toml"

    @property
    def archived(self) -> Path:
        """The sequence number of the last segment that was copied to the floor's archive."""
        return self.path / "archived"

    @property
    def forwarded(self) -> Path:
        """The sequence number of an event that the floor's centre is known to have."""
        return self.path / "forwarded"

    @property
    def logs(self) -> Path:
        return self.path / "logs"
