"""The profile's `[[chips]]` table: one denomination's value and colours."""

import operator
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator

from engine.money import Amount
from engine.settings_files import AnyCase, SettingsModel
from models.tensor_layouts import CHIP_COLOURS

_HexColour = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
_Id = Annotated[str, AnyCase, Field(pattern=r"^\w[\w .,-]{0,29}$")]


def format_hex_colour(bgr: ArrayLike) -> str:
    """Format a BGR triple as `#rrggbb`."""
    return "#" + bytes(np.asarray(bgr).round().clip(0, 255).astype(int)[::-1].tolist()).hex()


def parse_hex_colour(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return blue, green, red


class ChipAppearance(SettingsModel):
    """A denomination's colours as sampled through one camera, which is numbered from 1."""

    camera: int = Field(ge=1)
    body: _HexColour
    spots: tuple[_HexColour, ...] = Field(default=(), max_length=6)


class Denomination(SettingsModel):
    colour: Annotated[str, AnyCase]
    value: Amount
    body: _HexColour | None = None
    spots: tuple[_HexColour, ...] = Field(default=(), max_length=6)
    # Dumps are hashed and stored, so every field below is omitted at its default.
    id: _Id | None = Field(default=None, exclude_if=operator.not_)
    appearances: tuple[ChipAppearance, ...] = Field(
        default=(), max_length=8, exclude_if=operator.not_
    )

    @property
    def key(self) -> str:
        """The name by which readings and records refer to this denomination."""
        return self.id or self.colour

    def get_colours(self, camera_number: int) -> tuple[str, ...]:
        """The body's colour and then the spots', through one camera; empty if they are unknown."""
        for appearance in self.appearances:
            if appearance.camera == camera_number:
                return appearance.body, *appearance.spots
        return (self.body, *self.spots) if self.body else ()

    @property
    def body_bgr(self) -> tuple[int, int, int] | None:
        return parse_hex_colour(self.body) if self.body else None

    @property
    def spots_bgr(self) -> tuple[tuple[int, int, int], ...]:
        return tuple(map(parse_hex_colour, self.spots))

    @model_validator(mode="after")
    def _require_body_with_id(self) -> Self:
        if self.id and not self.body:
            raise ValueError("a chip with an `id` needs `body`, for it is matched by its colours")
        return self

    @field_validator("colour")
    @classmethod
    def _normalise_colour_name(cls, colour: str) -> str:
        colour = colour.replace("gray", "grey")
        if colour not in CHIP_COLOURS:
            raise ValueError(f"{colour!r} is not one of {', '.join(CHIP_COLOURS)}")
        return colour
