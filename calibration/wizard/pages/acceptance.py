"""Step 7: the test deal, its report, and saving the table."""

import shlex
from collections.abc import Sequence
from functools import partial

from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QMessageBox

from calibration.acceptance import (
    AcceptanceCheck,
    AcceptanceDeal,
    build_table_checks,
)
from calibration.acceptance_report import render_report
from calibration.profile_store import archive_file, load_passed_zones, save_passed_zones
from calibration.wizard.base_page import UiCallback, WizardContext, WizardPage
from calibration.wizard.camera_previews import PreviewOutline
from engine.errors import InputError
from rounds.zone_editing import format_zone_name
from vision.geometry import Array
from vision.profile.schema import ZoneKey
from vision.video.frame import Frame
from widgets import theme
from widgets.forms import ask_save_path, create_column, create_label, create_row


class AcceptancePage(WizardPage):
    title = "Acceptance"
    instruction = (
        "Clear the table, then lay the test deal in the list, from the sorted deck. Each line "
        "turns green once it is read surely; you may then move its chips on to the next spot."
    )
    frame_interval_s = 0.15

    def __init__(self, wizard_context: WizardContext) -> None:
        super().__init__(wizard_context)
        self.name_field, self.checklist = QLineEdit(self.draft.name), QListWidget()
        self.name_field.setMaxLength(60)
        self.name_field.textChanged.connect(
            lambda name: setattr(self.draft, "name", name.strip() or "Table")
        )
        self.checklist.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.checklist.setWordWrap(True)
        self.deal: AcceptanceDeal | None = None
        self._displayed_state: object = None
        self._is_saved = False
        table = wizard_context.table
        self._earlier_passes = load_passed_zones(table) if table else set()
        self.set_controls(
            create_column(
                create_row(create_label("Table's name", wrap=False), self.name_field),
                self.checklist,
                create_row(
                    self.create_button("Test all again", self._restart_deal),
                    self.create_button("Save a report…", self._export_report),
                ),
                self.create_button("Save the table", self._save_table, "main"),
            )
        )

    @property
    def is_complete(self) -> bool:
        return self._is_saved and not self.wizard_context.has_unsaved_changes

    @property
    def has_failed(self) -> bool:
        return bool(self.draft.failed_checks)

    @property
    def can_continue(self) -> bool:
        return not self.wizard_context.has_unsaved_changes

    def on_enter(self) -> None:
        """Test only the zones that have not passed as they are now."""
        if self.deal:
            self._earlier_passes |= self.deal.passed_fingerprints
        # Without a deal, nothing can be saved if the profile turns out to be incomplete.
        self.deal = None
        self.deal = AcceptanceDeal(self.draft.build_final_profile(), self._earlier_passes)
        self._update_checklist(self.deal)

    def _restart_deal(self) -> None:
        self.deal, self._earlier_passes, self._is_saved = None, set(), False
        self.on_enter()

    def process_frames(self, frames: Sequence[Frame]) -> UiCallback:
        if (deal := self.deal) is None:
            return lambda: None
        deal.process_frames(frames)
        return partial(self._update_checklist, deal)

    def _format_line(self, deal: AcceptanceDeal, key: ZoneKey) -> tuple[str, QColor]:
        name = format_zone_name(self.draft.rules, key)
        text = f"{name}: {deal.format_items(key, deal.expected_items[key])}"
        if key in deal.skipped_zones:
            return f"✓  {name}: passed earlier", theme.SUCCESS
        if key in deal.passed_zones:
            return f"✓  {text}", theme.SUCCESS
        if diagnosis := deal.diagnoses.get(key):
            return f"✗  {text}\nReads {deal.observed_text[key]}. {diagnosis}", theme.WARNING
        return f"○  {text}", theme.TEXT

    def _update_checklist(self, deal: AcceptanceDeal) -> None:
        camera_fault = next(filter(None, deal.camera_faults.values()), "")
        state = (
            deal,
            deal.passed_zones,
            dict(deal.diagnoses),
            dict(deal.observed_text),
            camera_fault,
        )
        if deal is not self.deal or state == self._displayed_state or not self.draft.rig:
            return
        self._displayed_state, outlines = state, []
        while self.checklist.count() > len(deal.expected_items):
            self.checklist.takeItem(0)
        keys = sorted(deal.expected_items, key=lambda key: key in deal.skipped_zones)
        next_key = next((key for key in keys if key not in deal.passed_zones), None)
        expected = deal.format_items(next_key, deal.expected_items[next_key]) if next_key else ""
        zones = {zone.key: zone for zone in deal.profile.zones}
        for row, key in enumerate(keys):
            if (line := self.checklist.item(row)) is None:
                self.checklist.addItem(line := QListWidgetItem())
            text, colour = self._format_line(deal, key)
            line.setText(text)
            line.setForeground(colour)
            index = zones[key].camera - 1
            points_px = self.draft.rig.cameras[index].project_points(zones[key].outline)
            outlines.append(PreviewOutline(index, points_px, colour, expected * (key == next_key)))
        self.previews.outlines = outlines
        if next_key is None:
            message = "Every zone was read right."
            if deal.skipped_zones == deal.passed_zones:
                message = "No zone has changed since it passed, so no test deal is needed."
            self.show_message(f"{message} Save the table.", theme.SUCCESS)
        elif camera_fault:
            self.show_message(f"{camera_fault}. If it has moved, do Geometry again.", theme.ERROR)
        else:
            self.show_message(
                f"{len(deal.passed_zones)} of {len(keys)} passed. "
                f"Next, {format_zone_name(self.draft.rules, next_key)}: lay {expected}."
            )

    def _collect_checks(self) -> tuple[list[AcceptanceCheck], list[Array]]:
        if self.deal is None:
            raise InputError("Finish the earlier steps first.")
        frames = self.require_frames()
        checks = build_table_checks(
            self.draft, self.wizard_context.measure_cameras(frames), self.wizard_context.deck_check
        )
        return self.deal.get_checks() + checks, [frame.bgr for frame in frames]

    def _export_report(self) -> None:
        page = render_report(self.draft, *self._collect_checks())
        if path := ask_save_path(self, "Save the report", "acceptance.html"):
            path.write_text(page, "utf-8")

    def _save_table(self) -> None:
        checks, images = self._collect_checks()
        failed = [check.subject for check in checks if not check.passed]
        question = (
            f"{len(failed)} of {len(checks)} checks have not passed:\n\n"
            + "\n".join(failed[:6] + ["…"] * (len(failed) > 6))
            + "\n\nSave the table all the same? Its report and the dealer's screen will say so."
        )
        if (
            failed
            and QMessageBox.question(self, "Not accepted", question)
            != QMessageBox.StandardButton.Yes
        ):
            return
        table = self.wizard_context.table or ask_save_path(self, "Save the table", "table.toml")
        if table is None:
            return
        result = "fail" if failed else "pass"
        details = {"by": "wizard", "acceptance": result, "failed": failed}
        self.draft.save_to_file(table, details, self.wizard_context.log, tuple(failed))
        assert self.deal
        self._is_saved = True
        save_passed_zones(table, self.deal.passed_fingerprints)
        self.wizard_context.table = table
        self.wizard_context.mark_saved()
        report_path = archive_file(
            table, f"-{result}.html", render_report(self.draft, checks, images).encode()
        )
        self.show_message(
            f"{result.upper()}. Saved as {table.name}, "
            f"with its report in {report_path.parent.name}. "
            f"To open the table, run: feltsight deal --table {shlex.quote(table.name)}",
            theme.WARNING if failed else theme.SUCCESS,
        )
