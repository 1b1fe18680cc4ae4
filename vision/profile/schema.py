"""A table's profile: its cameras, the zones on its felt, and its chips."""

import operator
from collections import Counter
from typing import Annotated, Literal, NamedTuple, Self

import cv2
import numpy as np
from pydantic import Field, field_validator, model_validator

from engine.rules import MAX_SEATS
from engine.settings_files import AnyCase, SettingsModel
from vision.geometry import Array, Pinhole
from vision.profile.chips import Denomination
from vision.profile.codecs import decode_reference_image
from vision.profile.deck import Deck

DEALER = "dealer"
CARDS = "cards"
MAX_CAMERAS = 3
_Coordinate = Annotated[float, Field(ge=-20_000, le=20_000)]
_Outline = Annotated[
    tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=3, max_length=64)
]
_Size = tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]]
_Positive = Annotated[float, Field(gt=0)]
_DistortionCoefficient = Annotated[float, Field(ge=-100, le=100)]
_Locale = Annotated[str, Field(pattern="^[a-z]{2,3}([_-][A-Za-z0-9]{2,8}){0,2}$")]
_Currency = Annotated[str, Field(min_length=1, max_length=4)]


class ZoneKey(NamedTuple):
    """`holds` is DEALER, CARDS or a wager. The dealer's hand and a shared one have no seat."""

    seat: int | None
    holds: str

    @property
    def for_cards(self) -> bool:
        # A wager may be called "dealer" too, but a wager always has a seat.
        return self.holds == CARDS or self.seat is None

    def __str__(self) -> str:
        return self.holds if self.seat is None else f"seat {self.seat} {self.holds}"


class Pose(SettingsModel):
    size_px: _Size
    focal_px: _Positive
    centre_px: tuple[float, float]
    rotation: tuple[float, float, float]
    translation_mm: tuple[float, float, float]
    distortion: tuple[_DistortionCoefficient, _DistortionCoefficient] = (0, 0)

    @classmethod
    def from_pinhole(cls, camera: Pinhole, size_px: tuple[int, int]) -> Self:
        rvec: Array = cv2.Rodrigues(camera.rotation)[0]
        x, y, z = rvec.ravel().round(6).tolist()
        return cls(
            size_px=size_px,
            focal_px=round(camera.intrinsics[0, 0].item(), 2),
            centre_px=camera.intrinsics[:2, 2].round(2).tolist(),
            rotation=(x, y, z),
            translation_mm=camera.translation_mm.round(2).tolist(),
            distortion=np.round(camera.distortion, 5).tolist(),
        )

    def to_pinhole(self) -> Pinhole:
        x, y = self.centre_px
        intrinsics = np.array([[self.focal_px, 0, x], [0, self.focal_px, y], [0, 0, 1]])
        rotation = cv2.Rodrigues(np.array(self.rotation))[0]
        return Pinhole(intrinsics, rotation, np.array(self.translation_mm), self.distortion)

    @model_validator(mode="after")
    def _check_camera_height(self) -> Self:
        if self.to_pinhole().position_mm[2] < 100:
            raise ValueError("this puts the camera on or under the felt")
        return self


class Controls(SettingsModel):
    """Fixed settings of a USB camera, in its driver's units."""

    focus: float | None = None
    exposure: float | None = None
    white_balance: float | None = None


class Camera(SettingsModel):
    source: str | None = Field(default=None, repr=False)
    pose: Pose | None = None
    controls: Controls = Controls()
    picture: str | None = Field(default=None, repr=False)
    certificate: str | None = Field(default=None, exclude_if=operator.not_)
    size_px: _Size | None = Field(default=None, exclude_if=operator.not_)

    @property
    def frame_size_px(self) -> tuple[int, int] | None:
        """The frame size that the pose, or each `outline_px`, refers to."""
        return self.pose.size_px if self.pose else self.size_px

    @property
    def reference_image(self) -> Array | None:
        """The calibration image, as a downscaled luma plane."""
        return decode_reference_image(self.picture) if self.picture else None

    @field_validator("picture")
    @classmethod
    def _check_picture(cls, text: str | None) -> str | None:
        if text is not None and decode_reference_image(text) is None:
            raise ValueError("damaged; delete this line, or calibrate again")
        return text

    @field_validator("source", mode="before")
    @classmethod
    def _coerce_usb_index(cls, source: object) -> object:
        return str(source) if type(source) is int else source


class Zone(SettingsModel):
    holds: Annotated[str, AnyCase]
    seat: int | None = Field(default=None, ge=1, le=MAX_SEATS)
    camera: int = Field(1, ge=1, le=MAX_CAMERAS)
    outline_mm: _Outline | None = None
    outline_px: _Outline | None = None

    @property
    def key(self) -> ZoneKey:
        return ZoneKey(self.seat, self.holds)

    @property
    def outline(self) -> Array:
        return np.array(self.outline_mm or self.outline_px)

    @model_validator(mode="after")
    def _check_outline(self) -> Self:
        if (self.outline_mm is None) == (self.outline_px is None):
            raise ValueError("give either outline_mm or outline_px")
        if cv2.contourArea(self.outline.astype(np.float32)) < 100:
            raise ValueError("the outline encloses an area under 100; list its corners in order")
        return self


class Sizes(SettingsModel):
    card_mm: tuple[
        Annotated[float, Field(ge=50, le=70)], Annotated[float, Field(ge=80, le=100)]
    ] = (63, 88)
    chip_diameter_mm: float = Field(default=39, ge=30, le=50)
    chip_thickness_mm: float = Field(default=3.3, ge=2.5, le=4.5)


class Profile(SettingsModel):
    format: Literal[1] = 1
    name: str = Field("Table", max_length=60)
    rules: str = "straights"
    sizes: Sizes = Sizes()
    chips: tuple[Denomination, ...] = ()
    cameras: tuple[Camera, ...] = Field((Camera(),), min_length=1, max_length=MAX_CAMERAS)
    zones: tuple[Zone, ...] = Field(min_length=1, max_length=64)
    deck: Deck | None = None
    # Dumps are hashed and stored, so every field below is omitted at its default.
    locale: _Locale | None = Field(default=None, exclude_if=operator.not_)
    currency: _Currency | None = Field(default=None, exclude_if=operator.not_)
    failed_checks: tuple[str, ...] = Field(default=(), exclude_if=operator.not_)

    def with_camera(self, camera_index: int, camera: Camera) -> Self:
        """Return a copy with the camera at the zero-based `camera_index` replaced."""
        cameras = (*self.cameras[:camera_index], camera, *self.cameras[camera_index + 1 :])
        return self.model_copy(update={"cameras": cameras})

    @property
    def chip_values(self) -> dict[str, int]:
        return {chip.key: chip.value for chip in self.chips}

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        for table, names in (
            ("chips", [c.key for c in self.chips]),
            ("zones", [z.key for z in self.zones]),
        ):
            for name, count in Counter[object](names).items():
                if count > 1:
                    raise ValueError(f"{table}: {name} is listed twice")
        if len({chip.body is None for chip in self.chips}) > 1:
            raise ValueError("chips: give `body` for every chip, or for none")
        for number, zone in enumerate(self.zones, 1):
            if zone.camera > len(self.cameras):
                raise ValueError(f"zones[{number}].camera: there is no camera {zone.camera}")
            if (self.cameras[zone.camera - 1].pose is None) != (zone.outline_mm is None):
                raise ValueError(
                    f"zones[{number}]: use outline_mm if its camera has a pose, else outline_px"
                )
        return self
