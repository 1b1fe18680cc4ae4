"""Step 4: sample a stack of each chip, and enter its value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
from PyQt6.QtGui import QPixmap
from PyQt6.QtWidgets import QComboBox, QLabel, QLineEdit, QWidget

from calibration.chip_sampling import (
    ChipSample,
    ChipSampler,
    list_similarity_warnings,
    measure_chip_distance,
)
from calibration.wizard.base_page import UiCallback, WizardContext, WizardPage
from calibration.wizard.camera_previews import PreviewOutline
from engine.errors import InputError
from engine.money import format_amount
from engine.settings_files import validate_model
from models.tensor_layouts import CHIP_COLOURS
from vision.geometry import Array
from vision.profile.chips import Denomination
from vision.profile.io import load_profile
from vision.profile.schema import Sizes
from vision.video.frame import Frame
from widgets import theme
from widgets.controls import to_qimage
from widgets.forms import (
    ask_open_path,
    create_column,
    create_group,
    create_label,
    create_millimetre_field,
    create_row,
)

_THUMBNAIL_PX = 46
# The largest `measure_chip_distance` between two stacks of one denomination, in one image.
_MAX_SAME_CHIP_DISTANCE = 7


@dataclass(eq=False)
class _ChipRow:
    widget: QWidget
    colour: QComboBox
    value: QLineEdit
    settings: dict[str, Any]  # the other fields of its Denomination

    def is_sample_of(self, sample: ChipSample) -> bool:
        """Whether `sample` is this row's chip, perhaps in another light."""
        if self.settings["body"] is None:
            return self.colour.currentText() == sample.colour
        colours = self.settings["body"], *self.settings["spots"]
        return measure_chip_distance(colours, sample.colours) < 2 * _MAX_SAME_CHIP_DISTANCE


class ChipsPage(WizardPage):
    title = "Chips"
    instruction = (
        "Stand a stack of five of each kind of chip on the bet spots, one stack to a spot. "
        "Take your hands away, learn the stacks, then type what one chip of each is worth."
    )
    frame_interval_s = 1.0

    def __init__(self, context: WizardContext) -> None:
        super().__init__(context)
        self.rows: list[_ChipRow] = []
        self._row_layout, self._is_valid = create_column(), False
        self._sampler: ChipSampler | None = None
        self.diameter = create_millimetre_field(30, 50, self.draft.sizes.chip_diameter_mm)
        self.ten_high = create_millimetre_field(25, 45, 10 * self.draft.sizes.chip_thickness_mm)
        for field in (self.diameter, self.ten_high):
            field.valueChanged.connect(lambda: self._store_sizes())
        self.set_controls(
            create_column(
                create_row(
                    self.create_button("Learn the stacks", self._start_sampling, "main"),
                    self.create_button("Copy a table's…", self._copy_from_profile),
                ),
                self._row_layout,
                None,
                create_label("Measure your chips", "heading"),
                create_row(create_label("One chip, across", wrap=False), None, self.diameter),
                create_row(create_label("Ten chips, high", wrap=False), None, self.ten_high),
            )
        )
        self._replace_rows(self.draft.chips)

    @property
    def is_complete(self) -> bool:
        return self._is_valid

    @property
    def can_continue(self) -> bool:
        """A table without chips reports winners and no amounts."""
        return self.is_complete or not self.rows

    def on_enter(self) -> None:
        self._sampler = ChipSampler(self.draft.build_profile())

    def _store_sizes(self) -> None:
        self.draft.sizes = Sizes(
            card_mm=self.draft.sizes.card_mm,
            chip_diameter_mm=self.diameter.value(),
            chip_thickness_mm=round(self.ten_high.value() / 10, 2),
        )

    def _sample_stacks(self, frames: Sequence[Frame]) -> list[ChipSample]:
        assert self._sampler
        return self._sampler.sample_stacks([frame.bgr for frame in frames])

    def process_frames(self, frames: Sequence[Frame]) -> UiCallback:
        outlines = [
            PreviewOutline(sample.appearances[0].camera - 1, sample.outline_px, theme.NEUTRAL)
            for sample in self._sample_stacks(frames)
        ]
        return partial(setattr, self.previews, "outlines", outlines)

    def _start_sampling(self) -> None:
        frames = self.require_frames()
        self.wizard_context.submit_job(
            self, lambda: partial(self._add_samples, self._sample_stacks(frames))
        )

    def _add_samples(self, samples: list[ChipSample]) -> None:
        if not samples:
            raise InputError(
                "No stack was found. Stand each one inside a bet spot, with only one kind of chip "
                "in it, and take your hands away."
            )
        earlier_rows, added = list(self.rows), list[ChipSample]()
        for sample in samples:
            distances = (measure_chip_distance(sample.colours, other.colours) for other in added)
            if any(distance < _MAX_SAME_CHIP_DISTANCE for distance in distances):
                continue
            added.append(sample)
            row = self._add_row(sample.colour, "", sample.get_settings(), sample.thumbnail)
            # A chip that is sampled again keeps its name, its value and its id.
            if earlier := next((each for each in earlier_rows if each.is_sample_of(sample)), None):
                row.settings["id"] = earlier.settings.get("id")
                row.colour.setCurrentText(earlier.colour.currentText())
                row.value.setText(earlier.value.text())
                earlier_rows.remove(earlier)
                self._remove_row(earlier)
        self._validate_rows()

    def _copy_from_profile(self) -> None:
        if path := ask_open_path(self, "The table to copy the chips from"):
            other = load_profile(path)
            # Appearances belong to the other table's cameras.
            self._replace_rows(
                [chip.model_copy(update={"appearances": ()}) for chip in other.chips]
            )
            self.diameter.setValue(other.sizes.chip_diameter_mm)
            self.ten_high.setValue(10 * other.sizes.chip_thickness_mm)

    def _replace_rows(self, chips: Sequence[Denomination]) -> None:
        chips = list(chips)
        for row in list(self.rows):
            self._remove_row(row)
        for chip in chips:
            self._add_row(chip.colour, format_amount(chip.value), dict(chip))
        self._validate_rows()

    def _add_row(
        self, name: str, value_text: str, settings: dict[str, Any], thumbnail: Array | None = None
    ) -> _ChipRow:
        swatch, colour, value = QLabel(), QComboBox(), QLineEdit(value_text)
        swatch.setFixedSize(_THUMBNAIL_PX, _THUMBNAIL_PX)
        if thumbnail is None:
            radius_px = _THUMBNAIL_PX // 2
            swatch.setStyleSheet(
                f"background: {settings['body'] or name}; border-radius: {radius_px}px"
            )
        else:
            reduced = cv2.resize(thumbnail, (_THUMBNAIL_PX,) * 2, interpolation=cv2.INTER_AREA)
            swatch.setPixmap(QPixmap.fromImage(to_qimage(reduced)))
        colour.addItems(CHIP_COLOURS)
        colour.setCurrentText(name)
        value.setPlaceholderText("Value")
        remove_button = self.create_button("Remove", lambda: self._remove_row(row))
        widget = create_group(create_row(swatch, colour, value, remove_button))
        row = _ChipRow(widget, colour, value, settings)
        colour.currentIndexChanged.connect(lambda: self._validate_rows())
        value.textChanged.connect(lambda: self._validate_rows())
        self.rows.append(row)
        self._row_layout.addWidget(widget)
        return row

    def _remove_row(self, row: _ChipRow) -> None:
        self.rows.remove(row)
        row.widget.hide()
        row.widget.deleteLater()
        self._validate_rows()

    def _build_denominations(self) -> list[Denomination]:
        """Chips that share a colour get ids, from that colour and their values."""
        if not self.rows:
            raise InputError("No chips yet. Skip this step to show winners without amounts.")
        names, chips = [row.colour.currentText() for row in self.rows], list[Denomination]()
        for name, row in zip(names, self.rows, strict=True):
            if row.settings["body"] is None and any(other.settings["body"] for other in self.rows):
                raise InputError(f"Show a stack of the {name} chip too, or remove it.")
            if not row.value.text().strip():
                raise InputError(f"Type what one {name} chip is worth.")
            settings = row.settings | {"colour": name, "value": row.value.text()}
            chip = validate_model(Denomination, settings, f"The {name} chip")
            if names.count(name) > 1 and not chip.id:
                chip = chip.model_copy(update={"id": f"{name} {format_amount(chip.value)}"})
            if any(chip.key == other.key for other in chips):
                raise InputError(f"Two {name} chips have the same value. Change or remove one.")
            chips.append(chip)
        return sorted(chips, key=lambda chip: chip.value)

    def _validate_rows(self) -> None:
        if not self.rows:
            self.draft.chips = []
        try:
            self.draft.chips, self._is_valid = self._build_denominations(), True
        except InputError as error:
            self._is_valid = False
            self.show_message(str(error), theme.WARNING if self.rows else theme.TEXT)
            return
        values = ", ".join(format_amount(chip.value) for chip in self.draft.chips)
        if warnings := list_similarity_warnings(self.draft.chips):
            self.show_message(warnings[0], theme.WARNING)
        else:
            self.show_message(
                f"This table takes chips of {values}. No two look alike.", theme.SUCCESS
            )
