"""Reading and validating users' files, and writing files atomically."""

import os
import re
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from engine.errors import InputError

MAX_SETTINGS_BYTES = 1_000_000
MAX_NESTING_DEPTH = 32
# Closing quotes are optional, so that an unterminated string is scanned only once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)


def _normalise_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


AnyCase = BeforeValidator(_normalise_case)


class SettingsModel(BaseModel):
    """An immutable table of a settings file. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def check_nesting_depth(text: str, source: object) -> None:
    """Raise InputError if brackets or dotted keys of JSON or TOML exceed MAX_NESTING_DEPTH."""
    syntax = _STRING_OR_COMMENT.sub("", text)
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", syntax))
    key_depths = (key.count(".") + 1 for key in re.split(r"[][{}=,\n]", syntax))
    if max(*depths, *key_depths, 0) > MAX_NESTING_DEPTH:
        raise InputError(f"{source}: nested more than {MAX_NESTING_DEPTH} levels deep")


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a TOML file, with floats as `Decimal`. Raises InputError."""
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise InputError(
                f"{path}: a settings file may hold {MAX_SETTINGS_BYTES:,} bytes at most"
            )
        text = path.read_text("utf-8-sig")
        check_nesting_depth(text, path)
        return tomllib.loads(text, parse_float=Decimal)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error


def validate_model[Model: BaseModel](model: type[Model], data: object, source: object) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        causes = {"extra_forbidden": "unknown setting", "missing": "missing"}
        lines = []
        for detail in error.errors()[:10]:
            key_parts = (
                f"[{key_part + 1}]" if isinstance(key_part, int) else f".{key_part}"
                for key_part in detail["loc"]
                if key_part != "[key]"
            )
            cause = causes.get(detail["type"], detail["msg"].removeprefix("Value error, "))
            lines.append(
                ": ".join(filter(None, [str(source), "".join(key_parts).lstrip("."), cause]))
            )
        raise InputError("\n".join(lines)) from error


@contextmanager
def open_atomic(path: Path, *, owner_only: bool = False) -> Iterator[BinaryIO]:
    """Open a temporary file ("w+b") that replaces `path` when the block ends without an error.

    After a crash or power cut `path` holds either its old or its new contents. The temporary
    file is `Path(file.name)`, in the same directory, with the suffix ".partial". With
    `owner_only` its mode is 0o600 from creation. Raises OSError.
    """
    temporary_path = path.with_name(f".{secrets.token_hex(8)}.partial")
    mode = 0o600 if owner_only else 0o666
    try:
        with open(
            temporary_path, "x+b", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
    fsync_directory(path.parent)


def fsync_directory(directory: Path) -> None:
    """Make the creation, renaming and deletion of the entries in `directory` durable."""
    if os.name == "posix":  # Windows cannot open a directory.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomic(path: Path, content: bytes, *, owner_only: bool = False) -> None:
    """Replace `path` with `content`, as `open_atomic` does."""
    with open_atomic(path, owner_only=owner_only) as file:
        file.write(content)
