"""An alert with the zone's images before and after. Its text states only what was observed."""

from dataclasses import dataclass, field

from engine.settlement import Alert
from vision.geometry import Array


@dataclass(frozen=True)
class ImageAlert(Alert):
    before: Array | None = field(default=None, compare=False)
    after: Array | None = field(default=None, compare=False)
