"""The active alarms of a table."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

log = logging.getLogger(__name__)


class AlarmKind(StrEnum):
    """The values are stored in `alarm` events."""

    CAMERA = "camera"
    STREAM = "watching"
    RECOGNITION = "recognition"
    CLOCK = "clock"
    RECORDING = "recording"
    DISK = "disk"
    LEDGER = "ledger"


@dataclass(frozen=True)
class AlarmSubject:
    kind: AlarmKind
    camera_index: int | None = None

    def __str__(self) -> str:
        """The `subject` of an `alarm` event, such as "disk" or "camera 1"."""
        suffix = "" if self.camera_index is None else f" {self.camera_index + 1}"
        return f"{self.kind}{suffix}"


class AlarmSet:
    """One thread sets alarms. Any thread may read them."""

    def __init__(self, on_change: Callable[[AlarmSubject, str | None], object]) -> None:
        self._on_change = on_change
        self._messages: dict[AlarmSubject, str] = {}

    @property
    def messages(self) -> dict[str, str]:
        """The message of each active alarm, by its stored subject."""
        return {str(subject): message for subject, message in self._messages.items()}

    @property
    def is_recognition_impaired(self) -> bool:
        return any(map(self.is_active, (AlarmKind.CAMERA, AlarmKind.STREAM, AlarmKind.RECOGNITION)))

    def is_active(self, kind: AlarmKind) -> bool:
        return any(subject.kind is kind for subject in self._messages)

    def set_message(
        self, kind: AlarmKind, message: str | None, camera_index: int | None = None
    ) -> None:
        """Raise or update an alarm, or clear it if `message` is None."""
        subject = AlarmSubject(kind, camera_index)
        if self._messages.get(subject) == message:
            return
        # Replaced, not mutated, because other threads iterate over it.
        updated = self._messages | {subject: message}
        self._messages = {key: text for key, text in updated.items() if text}
        log.warning("%s", message or f"The alarm for {subject} is cleared")
        self._on_change(subject, message)
