"""The profile's `[deck]` table: the language of its ranks, and an adaptation to its print."""

import operator
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import Field, field_validator, model_validator

from engine.cards import DECK
from engine.settings_files import AnyCase, SettingsModel
from models.runtime import read_manifest
from vision.geometry import Array
from vision.profile.codecs import decode_array, encode_array

RankLanguage = Literal["english", "french", "german", "dutch", "russian"]
SAMPLE_SHAPE = 112, 96
MAX_SAMPLES_PER_CARD = 2
_DAMAGED = "damaged; delete the [deck] table, or calibrate again"


class Deck(SettingsModel):
    """`correction` suits only the weights whose checksum is `model`. The samples outlive them."""

    # Dumps are hashed and stored, so every field is omitted at its default.
    model: str = Field(default="", exclude_if=operator.not_)
    correction: str = Field(default="", repr=False, exclude_if=operator.not_)
    ranks: Annotated[RankLanguage, AnyCase] | None = Field(default=None, exclude_if=operator.not_)
    sample_cards: str = Field(default="", repr=False, exclude_if=operator.not_)
    sample_images: str = Field(default="", repr=False, exclude_if=operator.not_)

    def with_samples(self, samples: Sequence[tuple[Array, str]]) -> Self:
        """Return a copy with these images of SAMPLE_SHAPE and their cards, and no correction."""
        images, cards = zip(*samples, strict=True)
        jpeg = cv2.imencode(".jpg", np.vstack(images), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
        return type(self)(
            ranks=self.ranks, sample_cards=" ".join(cards), sample_images=encode_array(jpeg, "u1")
        )

    def with_correction(self, matrix: Array) -> Self:
        """Return a copy with a correction that was fitted to the installed weights."""
        checksum = read_manifest("index")["sha256"]
        return self.model_copy(
            update={"model": checksum, "correction": encode_array(matrix, "<f4")}
        )

    def decode_samples(self) -> list[tuple[Array, str]]:
        """Raise ValueError if the images and the cards do not match."""
        cards, jpeg = self.sample_cards.split(), decode_array(self.sample_images, "u1")
        if not cards and not self.sample_images:
            return []
        column = cv2.imdecode(jpeg, cv2.IMREAD_COLOR) if jpeg.size else None
        height, width = SAMPLE_SHAPE
        if column is None or column.shape[:2] != (height * len(cards), width):
            raise ValueError(_DAMAGED)
        return list(zip(np.split(column, len(cards)), cards, strict=True))

    @field_validator("correction")
    @classmethod
    def _check_correction(cls, text: str) -> str:
        numbers = decode_array(text, "<f4")
        # A row for each of the classifier's 256 features, and a bias row.
        if not numbers.size or numbers.size % 257 or not np.isfinite(numbers).all():
            raise ValueError(_DAMAGED)
        return text

    @model_validator(mode="after")
    def _check_samples(self) -> Self:
        cards = self.sample_cards.split()
        if not set(cards) <= set(DECK) or len(cards) > MAX_SAMPLES_PER_CARD * len(DECK):
            raise ValueError(_DAMAGED)
        self.decode_samples()
        return self
