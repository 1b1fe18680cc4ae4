"""The buttons that go with a `ZoneCanvas`: add, name, remove, undo and redo."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QComboBox, QPushButton, QWidget

from engine.errors import InputError
from engine.rules import Rules
from rounds.zone_editing import Zones, add_zone, format_zone_name, list_zone_keys, relabel_zone
from vision.profile.schema import ZoneKey
from widgets.forms import create_button, create_column, create_row
from widgets.zone_canvas import ZoneCanvas


class ZoneTools(QWidget):
    """Applies the canvas's edits and its own to the editor. `edit_rejected` carries the reason."""

    zones_changed = pyqtSignal()
    edit_rejected = pyqtSignal(str)

    def __init__(self, canvas: ZoneCanvas) -> None:
        super().__init__()
        self._canvas, self._editor = canvas, canvas.editor
        self._keys: list[ZoneKey] = []
        self.name_selector = QComboBox()
        self.name_selector.setAccessibleName("Zone name")
        self.add_button = self._create_button("Add zone", self._add_zone)
        self.relabel_button = self._create_button("Relabel", self._relabel_selection)
        self.relabel_button.setToolTip("Give the selected zone the name in the list")
        edit_buttons, keys = [], QKeySequence.StandardKey
        for caption, key, action in (
            ("Undo", keys.Undo, partial(self._step_history, self._editor.undo_edit)),
            ("Redo", keys.Redo, partial(self._step_history, self._editor.redo_edit)),
            ("Select all", keys.SelectAll, lambda: canvas.select_zones(list(self._editor.zones))),
            ("Remove", keys.Delete, self._remove_selection),
        ):
            edit_buttons.append(self._create_button(caption, action))
            QShortcut(key, self).activated.connect(edit_buttons[-1].click)
        naming = self.name_selector, self.add_button, self.relabel_button
        self.setLayout(
            create_column(create_row(*naming, stretched=naming[0]), create_row(*edit_buttons))
        )
        canvas.zones_edited.connect(
            lambda zones: self._run_guarded(partial(self.apply_edit, zones))
        )

    def set_rules(self, rules: Rules) -> None:
        """Offer the zone names of `rules`."""
        self._keys = list_zone_keys(rules)
        self.name_selector.clear()
        self.name_selector.addItems(format_zone_name(rules, key) for key in self._keys)
        self._suggest_missing_zone(0)

    def apply_edit(self, zones: Zones) -> None:
        """Raise InputError if the editor rejects `zones`."""
        if error := self._editor.apply_edit(zones):
            raise InputError(f"Not changed: {error}.")
        self._announce_change()

    def _announce_change(self) -> None:
        self._canvas.select_zones(self._canvas.selected_keys)
        self.zones_changed.emit()

    def _create_button(self, caption: str, action: Callable[[], object]) -> QPushButton:
        return create_button(caption, partial(self._run_guarded, action))

    def _run_guarded(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self.edit_rejected.emit(str(error))

    def _suggest_missing_zone(self, start_index: int) -> None:
        """Select the next name that is not in use, skipping a shared hand."""
        for index, key in list(enumerate(self._keys))[start_index:]:
            if key not in self._editor.zones and (key.seat or index == 0):
                self.name_selector.setCurrentIndex(index)
                return

    def _step_history(self, step: Callable[[], None]) -> None:
        step()
        self._announce_change()

    def _add_zone(self) -> None:
        index = self.name_selector.currentIndex()
        self.apply_edit(add_zone(self._editor.zones, self._keys[index], self._canvas.bounds))
        self._canvas.select_zones([self._keys[index]])
        self._suggest_missing_zone(index)

    def _relabel_selection(self) -> None:
        if len(self._canvas.selected_keys) != 1:
            raise InputError("Select one zone, choose its name in the list, then press Relabel.")
        key = self._keys[self.name_selector.currentIndex()]
        self.apply_edit(relabel_zone(self._editor.zones, self._canvas.selected_keys[0], key))
        self._canvas.select_zones([key])

    def _remove_selection(self) -> None:
        zones, selected = self._editor.zones, self._canvas.selected_keys
        if not selected:
            raise InputError("Select one or more zones first.")
        if len(selected) == len(zones):
            raise InputError("A table needs at least one zone.")
        self.apply_edit({key: zones[key] for key in zones if key not in selected})
