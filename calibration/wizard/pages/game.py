"""Step 6: the rules, limits and pay tables, each wager beside its exact house edge."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLabel, QLineEdit, QWidget

from calibration.wizard.base_page import UiCallback, WizardContext, WizardPage
from engine.errors import InputError
from engine.money import format_amount
from engine.registry import SHIPPED_RULES, dump_rules, load_rules, parse_rules
from engine.rules import Rules
from widgets import theme
from widgets.forms import (
    ask_open_path,
    clear_layout,
    create_column,
    create_group,
    create_label,
    create_panel,
    create_row,
    set_label_text,
)

_DEBOUNCE_MS = 500
_FIELD_HEIGHT_PX = 28
_PAYOUTS = {
    "supervisor_above": "A supervisor signs above",
    "cap": "Maximum paid in a round",
    "round_up_to": "Round payouts up to",
}


def _look_up_odds(pays: Any, key_path: tuple[str, ...]) -> str:
    """Return the text at `key_path` in the dumped pay table `pays`, or "" if it is unset."""
    for key in key_path:
        pays = pays.get(key, {})
    return str(pays or "").removesuffix(":1")


class GamePage(WizardPage):
    title = "Game"
    instruction = (
        "Pick the game, and make its limits and pays match the placard on the table. Pays are odds "
        '"to one", such as 3 or 3:2. '
        "A 0 is a push. Leave a box empty if it is not on the placard."
    )

    def __init__(self, wizard_context: WizardContext) -> None:
        super().__init__(wizard_context)
        self.game_selector = QComboBox()
        self.game_selector.setPlaceholderText("The house's own rules")
        for path in SHIPPED_RULES.values():
            self.game_selector.addItem(load_rules(path).name, path)
        self.game_selector.activated.connect(
            lambda: self._load_rules_file(self.game_selector.currentData())
        )
        self.fields: dict[tuple[str, ...], QLineEdit] = {}
        self.edge_labels: dict[str, QLabel] = {}
        self.promotion_boxes: dict[str, QCheckBox] = {}
        self._settings: dict[str, Any] = {}
        self._displayed_rules: Rules | None = None
        self._is_valid, self._edit_count = True, 0
        self._table = create_column()
        self._options = create_column()
        self._debounce_timer = QTimer(self)
        self._debounce_timer.setSingleShot(True)
        self._debounce_timer.timeout.connect(partial(self.run_guarded, self._compute_edges))
        top = create_row(
            self.game_selector,
            self.create_button("Open a rules file…", self._open_rules_file),
            None,
        )
        lower = create_row(create_panel(create_column(self._options, None)), self.previews)
        page = create_column(create_panel(create_column(top, self._table, None)), lower)
        for layout, stretches in ((page, (3, 2)), (lower, (1, 1))):
            for index, stretch in enumerate(stretches):
                layout.setStretch(index, stretch)
        self.setLayout(page)

    @property
    def is_complete(self) -> bool:
        return self._is_valid

    def on_enter(self) -> None:
        if self._displayed_rules is not self.draft.rules:
            self._build_form(self.draft.rules)

    def _open_rules_file(self) -> None:
        if path := ask_open_path(self, "The house's rules"):
            self._load_rules_file(path)
            self.draft.rules_file = path.absolute()

    def _load_rules_file(self, path: Path) -> None:
        self._build_form(load_rules(path))

    def _create_field(self, *key_path: str, value_text: str, width_px: int = 66) -> QLineEdit:
        field = self.fields[key_path] = QLineEdit(value_text)
        field.setFixedWidth(width_px)
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        field.setAccessibleName(" ".join(key_path))
        field.textChanged.connect(lambda: self._on_edited())
        return field

    def _build_form(self, rules: Rules) -> None:
        self._settings, self._displayed_rules = dump_rules(rules), rules
        self.fields, self.edge_labels, self.promotion_boxes = {}, {}, {}
        self.game_selector.setCurrentIndex(self.game_selector.findText(rules.name))
        for layout, build in (
            (self._table, self._build_wager_grid),
            (self._options, self._build_options),
        ):
            clear_layout(layout)
            layout.addWidget(build(rules))
        self._on_edited()

    def _build_wager_grid(self, rules: Rules) -> QWidget:
        """One row for each wager: its limits, its pays under their conditions, and its edge."""
        grid, pay_rows = QGridLayout(), rules.list_pays()
        for column, heading in enumerate(("Minimum", "Maximum", "Pays", "House edge"), 1):
            grid.addWidget(create_label(heading, "heading", wrap=False), 0, column)
        for row, wager in enumerate(rules.wagers, 1):
            limit, pays_layout = rules.get_limit(wager), create_row()
            for pay_row in (pay_row for pay_row in pay_rows if pay_row.wager == wager):
                odds = _look_up_odds(self._settings["pays"], pay_row.key)
                field = self._create_field("pays", *pay_row.key, value_text=odds)
                label = create_label(pay_row.condition, "note", wrap=False)
                label.setHidden(not pay_row.condition)
                cell = create_column(label, field)
                cell.setSpacing(0)
                pays_layout.addLayout(cell)
            pays_layout.addStretch()
            promotion_box = self.promotion_boxes[wager] = QCheckBox("Promotion")
            promotion_box.setChecked(wager in rules.promotions)
            promotion_box.toggled.connect(lambda: self._on_edited())
            promotion_box.hide()
            self.edge_labels[wager] = create_label(wrap=False)
            cells = (
                create_label(rules.get_wager_label(wager), wrap=False),
                self._create_field("limits", wager, "min", value_text=format_amount(limit.min)),
                self._create_field("limits", wager, "max", value_text=format_amount(limit.max)),
                create_group(pays_layout),
                self.edge_labels[wager],
                promotion_box,
            )
            for column, widget in enumerate(cells):
                if isinstance(widget, QLabel):
                    widget.setFixedHeight(_FIELD_HEIGHT_PX)
                grid.addWidget(widget, row, column, Qt.AlignmentFlag.AlignBottom)
        grid.setColumnStretch(6, 1)
        grid.setHorizontalSpacing(12)
        grid.setContentsMargins(0, 0, 0, 0)
        return create_group(grid)

    def _build_options(self, rules: Rules) -> QWidget:
        rows = create_column()
        for choice in rules.list_setting_choices():
            box = QComboBox()
            for text, value in choice.values.items():
                box.addItem(text, value)
            box.setCurrentIndex(list(choice.values.values()).index(self._settings[choice.key]))
            box.setFixedWidth(140)
            box.currentIndexChanged.connect(
                partial(self._on_option_changed, choice.key, box.itemData)
            )
            rows.addLayout(create_row(create_label(choice.label, wrap=False), None, box))
        for key, caption in _PAYOUTS.items():
            value_text = str(self._settings["payouts"].get(key, ""))
            field = self._create_field("payouts", key, value_text=value_text, width_px=140)
            rows.addLayout(create_row(create_label(caption, wrap=False), None, field))
        return create_group(rows)

    def _on_option_changed(self, key: str, value_at: Callable[[int], object], index: int) -> None:
        self._settings[key] = value_at(index)
        self._on_edited()

    def _on_edited(self) -> None:
        self._is_valid, self._edit_count = False, self._edit_count + 1
        for edge in self.edge_labels.values():
            set_label_text(edge, "…", theme.MUTED)
        self.show_message("Computing the house edges…")
        self._debounce_timer.start(_DEBOUNCE_MS)

    def _parse_form(self) -> Rules:
        settings: dict[str, Any] = self._settings | {"limits": {}, "pays": {}, "payouts": {}}
        for (*tables, key), field in self.fields.items():
            table = settings
            for name in tables:
                table = table.setdefault(name, {})
            if entry_text := field.text().strip():
                table[key] = entry_text
        settings["promotions"] = [
            wager for wager, box in self.promotion_boxes.items() if box.isChecked()
        ]
        return parse_rules(settings, "Check the table")

    def _compute_edges(self) -> None:
        rules, edit_count = self._parse_form(), self._edit_count

        def compute_edges() -> UiCallback:
            stale = edit_count != self._edit_count
            return partial(
                self._show_edges, edit_count, rules, {} if stale else rules.compute_house_edges()
            )

        self.wizard_context.submit_job(self, compute_edges)

    def _show_edges(self, edit_count: int, rules: Rules, edges: dict[str, Fraction]) -> None:
        if edit_count != self._edit_count:
            return
        for wager, label in self.edge_labels.items():
            edge = edges.get(wager)
            if edge is None:
                note = f"in the {rules.get_wager_label(rules.required_wager or '')}'s"
                set_label_text(label, note if wager in rules.wagers else "not offered", theme.MUTED)
            else:
                set_label_text(
                    label, f"{float(edge):.4%}", theme.ERROR if edge < 0 else theme.SUCCESS
                )
            self.promotion_boxes[wager].setVisible((edge or 0) < 0 or wager in rules.promotions)
        for wager, edge in edges.items():
            if edge < 0 and wager not in rules.promotions:
                raise InputError(
                    f"The {rules.get_wager_label(wager)} wager favours the player by "
                    f"{float(-edge):.4%}. Lower its pays, or tick Promotion if that is intended."
                )
        self.draft.rules = self._displayed_rules = rules
        if error := self.draft.find_zones_error():
            raise InputError(f"{error} Go back to Layout, and use this game's template.")
        self._is_valid = True
        self.show_message(f"{rules.name} is set. Each house edge is exact.", theme.SUCCESS)
