"""The dialog that plans a rig before any camera is mounted."""

from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QSpinBox, QWidget

from calibration.rig_plan_output import describe_plan, encode_coverage_plot, render_coverage_plot
from calibration.rig_planner import (
    DEFAULT_TABLE_HEIGHT_MM,
    CameraSpec,
    PlanningInput,
    RigPlan,
    plan_rig,
)
from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from engine.settings_files import write_atomic
from widgets.application import run_in_background
from widgets.controls import ImageView
from widgets.forms import (
    ask_save_path,
    create_button,
    create_column,
    create_label,
    create_row,
    run_or_show_error,
)


def _create_length_field(value_mm: int) -> QSpinBox:
    field = QSpinBox()
    field.setRange(0, 15_000)
    field.setSingleStep(50)
    field.setSuffix(" mm")
    field.setValue(value_mm)
    return field


class PlannerDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Plan a rig")
        self._plan: RigPlan | None = None
        self.game_selector = QComboBox()
        for rules in map(load_rules, SHIPPED_RULES.values()):
            self.game_selector.addItem(rules.name, rules)
        self.width_field, self.depth_field = _create_length_field(1800), _create_length_field(900)
        self.table_height_field = _create_length_field(DEFAULT_TABLE_HEIGHT_MM)
        self.ceiling_field = _create_length_field(2700)
        self.cameras_field = QLineEdit("1920x1080, 1920x1080")
        self.plot, self.result_label = ImageView(), create_label()
        self.plan_button = create_button("Plan", self._start_planning, "main")
        self.save_button = create_button("Save the plot…", self._save_plot)
        self.save_button.setEnabled(False)
        left_form, right_form = QFormLayout(), QFormLayout()
        left_form.addRow("Game", self.game_selector)
        left_form.addRow("Felt, wide and deep", create_row(self.width_field, self.depth_field))
        heights = create_row(self.table_height_field, self.ceiling_field)
        right_form.addRow("Height of felt and ceiling", heights)
        right_form.addRow("Cameras, left to right", self.cameras_field)
        hint = "Add a lens's horizontal angle if it is given: 1920x1080:78, or 3840x2160:15-45."
        buttons = self.plan_button, self.save_button, create_button("Close", self.reject)
        layout = create_column(
            create_row(left_form, right_form),
            create_row(create_label(hint, "note", wrap=False), None, *buttons),
            self.plot,
            self.result_label,
        )
        layout.setStretch(2, 1)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.plan_button.setDefault(True)
        self.resize(1100, 740)

    def _start_planning(self) -> None:
        try:
            planning_input = PlanningInput(
                self.game_selector.currentData(),
                (self.width_field.value(), self.depth_field.value()),
                self.ceiling_field.value(),
                [CameraSpec.parse_text(text) for text in self.cameras_field.text().split(",")],
                self.table_height_field.value(),
            )
        except InputError as error:
            self._show_plan(None, str(error))
            return
        self.plan_button.setEnabled(False)
        self.result_label.setText("Planning…")
        task, show_error = partial(plan_rig, planning_input), partial(self._show_plan, None)
        run_in_background(self, task, self._show_plan, show_error)

    def _show_plan(self, plan: RigPlan | None, error: str = "") -> None:
        self._plan = plan
        self.plot.set_image(render_coverage_plot(plan) if plan else None)
        self.result_label.setText("\n".join(describe_plan(plan)) if plan else error)
        self.plan_button.setEnabled(True)
        self.save_button.setEnabled(plan is not None)

    def _save_plot(self) -> None:
        def write_plot(plan: RigPlan, path: Path) -> None:
            write_atomic(path, encode_coverage_plot(plan))

        if self._plan and (path := ask_save_path(self, "Save the plot", "rig-plan.png")):
            run_or_show_error(self, partial(write_plot, self._plan, path), lambda _: None)
