"""Step 2: solve each camera's intrinsics and pose, and capture the background image."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PyQt6.QtWidgets import QComboBox, QRadioButton

from calibration.solver.rig import CameraRig
from calibration.solver.target_collector import TargetCollector
from calibration.wizard.base_page import UiCallback, WizardContext, WizardPage
from calibration.wizard.camera_previews import PreviewOutline
from calibration.wizard.target_pdf import BAR_MM, PAPERS, write_sheets
from engine.cards import format_card
from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from rounds.inferred.audit import infer_table
from rounds.layout_template import DEALER_CENTRE_MM
from rounds.zone_editing import get_zone_outlines
from vision.charuco import find_sheets
from vision.geometry import similarity_matrix
from vision.profile.codecs import encode_reference_image
from vision.profile.schema import Profile
from vision.video.file_sources import VideoSegment
from vision.video.frame import Frame
from vision.video.live_sources import is_live
from widgets import theme
from widgets.forms import (
    ProgressCallback,
    ask_save_path,
    create_column,
    create_group,
    create_label,
    create_millimetre_field,
    create_row,
    run_with_progress,
)

_BAR_TOLERANCE_MM = 1


class GeometryPage(WizardPage):
    title = "Geometry"
    instruction = (
        "Feltsight learns where each camera is from targets of a known size lying on the felt. "
        "From here on, do not move, zoom or refocus a camera."
    )

    def __init__(self, wizard_context: WizardContext) -> None:
        super().__init__(wizard_context)
        self.sheets_option = QRadioButton("Printed sheets (best)")
        self.cards_option = QRadioButton("Playing cards")
        self.sheets_option.setChecked(True)
        self.paper_selector = QComboBox()
        self.bar_length_field = create_millimetre_field(140, 260, BAR_MM)
        self.paper_selector.addItems(PAPERS)
        width_mm, length_mm = self.draft.sizes.card_mm
        self.card_size_fields = (
            create_millimetre_field(50, 70, width_mm),
            create_millimetre_field(80, 100, length_mm),
        )
        self._sheet_help = create_group(
            create_column(
                create_row(
                    self.paper_selector,
                    self.create_button("Save the sheets as a PDF…", self._save_sheets),
                ),
                create_label(
                    'Print all six at 100% ("Actual size"), and check the long bar with a ruler.'
                ),
                create_row(
                    create_label("The bar measures", wrap=False), None, self.bar_length_field
                ),
                create_label("2. Lay them on the felt", "heading"),
                create_label(
                    "Sheet 1 goes in the middle of the dealer's cards, the right way up for the "
                    "dealer. Spread the others out to the ends of the table, with one where two "
                    "cameras see it. If asked for more, slide them to new positions."
                ),
            )
        )
        self._card_help = create_group(
            create_column(
                create_label("2. Lay cards on the felt", "heading"),
                create_label(
                    "Lay a dozen or more different cards face up, not touching, at all angles and "
                    "out to the ends of the table. Put at least two where two cameras see them."
                ),
            )
        )
        self._background_button = self.create_button(
            "The table is empty: capture it", self._capture_background, "main"
        )
        self._no_background_button = self.create_button(
            "It is never empty in this recording", partial(self._accept_solution, None)
        )
        self.game_selector = QComboBox()
        for rules in map(load_rules, SHIPPED_RULES.values()):
            self.game_selector.addItem(rules.name, rules)
        self._inference_controls = create_group(
            create_column(
                create_label("Or, for a recording of play", "heading"),
                create_row(
                    self.game_selector,
                    self.create_button("Infer from its cards", self._infer_table),
                ),
            )
        )
        self.set_controls(
            create_column(
                create_label("1. Choose what to measure by", "heading"),
                create_row(self.sheets_option, self.cards_option),
                create_row(create_label("Card size", wrap=False), None, *self.card_size_fields),
                self._sheet_help,
                self._card_help,
                create_label("3. Clear the table", "heading"),
                create_label("Once the message below is green, take everything off the felt."),
                self._background_button,
                self._no_background_button,
                self._inference_controls,
                None,
                self.create_button("Measure again from the start", self._restart_collection),
            )
        )
        self._collector: TargetCollector | None = None
        self._solved_rig: CameraRig | None = None
        self._progress = -1
        self.cards_option.toggled.connect(lambda: self._restart_collection())
        for box in self.card_size_fields:
            box.valueChanged.connect(lambda: self._resize_cards())
        self._card_help.hide()

    @property
    def is_complete(self) -> bool:
        """False also if a camera now delivers frames of another size than it was measured at."""
        rig, frames = self.draft.rig, self.wizard_context.frame_cache.get_frames()
        return rig is not None and [frame.size_px for frame in frames] in ([], rig.sizes_px)

    def on_enter(self) -> None:
        is_video = self.wizard_context.frame_cache.duration_s > 0
        self._inference_controls.setVisible(is_video and len(self.draft.cameras) == 1)
        if not self.is_complete:
            self._restart_collection()
        else:
            self._offer_capture(False)
            self.show_message(
                "The cameras are measured. If one has been moved, measure again.", theme.SUCCESS
            )

    def _restart_collection(self) -> None:
        by_cards = self.cards_option.isChecked()
        self._collector = TargetCollector(
            len(self.draft.cameras), self.draft.sizes.card_mm if by_cards else None
        )
        self.draft.reset_geometry()
        self._solved_rig = None
        self._progress, self.previews.outlines = -1, ()
        self._sheet_help.setVisible(not by_cards)
        self._card_help.setVisible(by_cards)
        self._offer_capture(False)
        self.show_message("Looking…")

    def _offer_capture(self, is_solved: bool) -> None:
        self._background_button.setEnabled(is_solved)
        is_recording = not any(is_live(camera.source or "") for camera in self.draft.cameras)
        self._no_background_button.setVisible(is_solved and is_recording)

    def _infer_table(self) -> None:
        """Take the pose and the zones from the rounds in the one camera's recording."""
        rules = self.game_selector.currentData()
        duration_s = self.wizard_context.frame_cache.duration_s
        segments = [VideoSegment(Path(self.draft.cameras[0].source or ""))]

        def run_inference(on_progress: ProgressCallback) -> Profile | None:
            def report_progress(time_s: float) -> None:
                if not on_progress(time_s / duration_s):
                    raise InputError("stopped")

            return infer_table(segments, rules, report_progress).profile

        def apply_profile(profile: Profile | None) -> None:
            if not (profile and (pose := profile.cameras[0].pose)):
                message = "No round with two hands was found. Check the game, or use targets."
                self.show_message(message, theme.WARNING)
                return
            self.draft.reset_geometry()
            self.draft.rig, self.draft.rules = CameraRig([pose.to_pinhole()], [pose.size_px]), rules
            self.draft.editor.reset_zones(get_zone_outlines(profile))
            self._store_background(None)
            self.show_message("The camera and its zones are inferred from play.", theme.SUCCESS)

        self._collector = None
        run_with_progress(self, "Watching the recording…", run_inference, apply_profile)

    def _resize_cards(self) -> None:
        card_mm = self.card_size_fields[0].value(), self.card_size_fields[1].value()
        self.draft.sizes = self.draft.sizes.model_copy(update={"card_mm": card_mm})
        if self.cards_option.isChecked():
            self._restart_collection()

    def _save_sheets(self) -> None:
        paper = self.paper_selector.currentText()
        if path := ask_save_path(self, "Save the sheets", f"feltsight-sheets-{paper}.pdf"):
            write_sheets(path, paper)

    def process_frames(self, frames: Sequence[Frame]) -> UiCallback:
        if (collector := self._collector) is None:
            return lambda: None
        collector.process_frames(frames)
        rig, error_message = self._solved_rig, ""
        if collector.progress != self._progress or rig is None:
            try:
                rig = collector.solve_cameras()
            except InputError as error:
                rig, error_message = None, str(error)
        return partial(self._show_solution, collector, rig, error_message)

    def _show_solution(
        self, collector: TargetCollector, rig: CameraRig | None, error_message: str
    ) -> None:
        if collector is not self._collector:
            return
        self._solved_rig, self._progress = rig, collector.progress
        outlines = [
            PreviewOutline(camera_index, camera.project_points(outline_mm), theme.SUCCESS)
            for camera_index, camera in enumerate(rig.cameras if rig else [])
            for outline_mm in (rig.target_outlines_mm if rig else [])
        ]
        for camera_index, observations in enumerate(collector.visible_targets):
            for observation in (
                observation for observation in observations if observation.detected_mask.sum() > 3
            ):
                hull = cv2.convexHull(
                    observation.points_px[observation.detected_mask].astype(np.float32)
                ).reshape(-1, 2)
                name = format_card(observation.name) if collector.card_mm else observation.name
                outlines.append(
                    PreviewOutline(
                        camera_index, hull, theme.SUCCESS if rig else theme.NEUTRAL, name
                    )
                )
        self.previews.outlines = outlines
        self._offer_capture(rig is not None)
        if rig is None:
            self.show_message(error_message, theme.WARNING)
        elif any(collector.visible_targets) or self.message_colour != theme.SUCCESS:
            scale_note = (
                f" The sheets were printed at {self._print_scale:.0%}, which is allowed for; "
                "both bars must be off by the same percentage, or print them again."
            ) * (abs(self._print_scale - 1) * BAR_MM > _BAR_TOLERANCE_MM)
            self.show_message(
                f"Measured: {len(rig.target_outlines_mm)} targets fit to {rig.residual_px:.2f} px."
                f"{scale_note} Now clear the table.",
                theme.SUCCESS,
            )

    @property
    def _print_scale(self) -> float:
        return self.bar_length_field.value() / BAR_MM if self.sheets_option.isChecked() else 1

    def _capture_background(self) -> None:
        frames, collector = self.require_frames(), self._collector
        if (collector and any(collector.visible_targets)) or any(
            find_sheets(frame.luma) for frame in frames
        ):
            raise InputError("Something still lies on the felt. Take it all off first.")
        self._accept_solution(frames)

    def _accept_solution(self, background: Sequence[Frame] | None) -> None:
        if (rig := self._solved_rig) is None:
            return
        anchor = similarity_matrix(DEALER_CENTRE_MM)
        self.draft.rig = rig.transform_frame(
            anchor @ similarity_matrix(scale=self._print_scale) @ np.linalg.inv(anchor)
        )
        self._store_background(background)
        note = ", and the empty felt is captured" * bool(background)
        self.show_message(f"The cameras are measured{note}.", theme.SUCCESS)

    def _store_background(self, frames: Sequence[Frame] | None) -> None:
        """End the collection of targets. Without `frames`, the cameras have no such image."""
        self.draft.cameras = [
            camera.model_copy(update={"picture": frames and encode_reference_image(frames[n].luma)})
            for n, camera in enumerate(self.draft.cameras)
        ]
        self._collector, self._solved_rig, self.previews.outlines = None, None, ()
        self._offer_capture(False)
