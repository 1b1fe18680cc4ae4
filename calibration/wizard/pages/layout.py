"""Step 3: position the zones on the felt's print, and check their coverage."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QCheckBox, QComboBox, QSpinBox

from calibration.coverage import TARGET_EDGE_PX, TARGET_INDEX_PX, CoverageGrade, ZoneCoverage
from calibration.layout import read_layout
from calibration.obstruction import detect_obstruction
from calibration.solver.layout_alignment import align_layout, snap_zones, transform_to_layout_frame
from calibration.solver.orthophoto import Orthophoto, render_orthophoto
from calibration.solver.rig import CameraRig
from calibration.template_fitting import TemplateOptions, fit_template_to_view
from calibration.wizard.base_page import UiCallback, WizardContext, WizardPage
from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules, resolve_rules_path
from engine.rules import MAX_SEATS, Rules
from rounds.layout_template import DEALER_CENTRE_MM
from rounds.zone_editing import Zones, format_zone_name, get_zone_outlines, mirror_zones
from vision.geometry import similarity_matrix
from vision.profile.schema import ZoneKey
from vision.video.frame import Frame
from widgets import theme
from widgets.forms import ask_open_path, create_column, create_label, create_row
from widgets.zone_canvas import ZoneCanvas, ZoneCaption
from widgets.zone_tools import ZoneTools

_DEALER_CHECK_DELAY_S = 6
_GRADE_COLOURS = {
    CoverageGrade.GOOD: theme.SUCCESS,
    CoverageGrade.FAIR: theme.WARNING,
    CoverageGrade.SHORT: theme.ERROR,
}


class LayoutPage(WizardPage):
    title = "Layout"
    instruction = (
        "This is your table from above. Each card area and bet spot needs a zone over it. "
        "Start from a template, then move the zones until they match the print on the felt."
    )
    frame_interval_s = 2.0

    def __init__(self, wizard_context: WizardContext) -> None:
        super().__init__(wizard_context)
        self.editor = self.draft.editor
        self.canvas = ZoneCanvas(self.editor, self._get_zone_caption, "The dealer stands here")
        self.tools = ZoneTools(self.canvas)
        self.game_selector, self.seat_count_field = QComboBox(), QSpinBox()
        self.seat_count_field.setRange(1, MAX_SEATS)
        self.seat_count_field.setValue(MAX_SEATS)
        self.seat_count_field.setPrefix("Seats: ")
        self.shared_hand_box, self.spots_box = QCheckBox("One shared hand"), QCheckBox("Bet spots")
        self.spots_box.setChecked(True)
        self.game_selector.currentTextChanged.connect(lambda: self._update_shared_hand_box())
        self._detail, self._coverage = create_label(), dict[ZoneKey, ZoneCoverage]()
        self._aligned_rig: CameraRig | None = self.draft.rig
        self._dealer_check_timer, self._earlier_frames = QTimer(self), list[Frame]()
        self._dealer_check_timer.setSingleShot(True)
        self._dealer_check_timer.setInterval(1000 * _DEALER_CHECK_DELAY_S)
        self._dealer_check_timer.timeout.connect(partial(self.run_guarded, self._check_obstruction))
        self.set_controls(
            create_column(
                create_label("1. Start from", "heading"),
                create_row(self.game_selector, self.seat_count_field),
                create_row(self.spots_box, self.shared_hand_box),
                create_row(
                    self.create_button("Use this template", self._use_template),
                    self.create_button("Copy a table's…", self._copy_layout),
                ),
                create_label("2. Match the felt", "heading"),
                create_label(
                    "Drag a zone, its corners or its knob. Double-click for a whole seat; drag on "
                    "empty felt for several. Scroll to zoom.",
                    "note",
                ),
                self.tools,
                create_row(
                    self.create_button("Snap to the print", self._snap_to_print),
                    self.create_button("Mirror", self._mirror_zones),
                    self.create_button("Turn table", self._rotate_table),
                ),
                create_label("3. Check the coverage", "heading"),
                create_label(
                    f"Each figure is the height in pixels of a card's index (aim for "
                    f"{TARGET_INDEX_PX}) or a chip's edge (aim for {TARGET_EDGE_PX:.0f}).",
                    "note",
                ),
                self.create_button("Check with a dealer in place", self._start_dealer_check),
                self._detail,
                None,
            ),
            self.canvas,
        )
        self.tools.zones_changed.connect(partial(self.run_guarded, self._validate_layout))
        self.tools.edit_rejected.connect(partial(self.show_message, colour=theme.WARNING))
        self.canvas.selection_changed.connect(self._describe_selection)
        self._games: dict[str, Rules] = {}
        self._is_valid = bool(self.draft.rig and self.editor.zones)

    @property
    def is_complete(self) -> bool:
        return self._is_valid and self.draft.rig is not None

    def on_enter(self) -> None:
        self._populate_games()
        if not self.editor.zones:
            self._use_template()
            return
        self._validate_layout()
        # A rig that was inferred from play has no targets, and came with its zones in place.
        if (rig := self.draft.rig) and rig is not self._aligned_rig and rig.target_outlines_mm:
            self._align_to_print(self.editor.zones)

    def _populate_games(self) -> None:
        """The draft's rules replace shipped rules of the same name."""
        self._games = {
            r.name: r for r in (*map(load_rules, SHIPPED_RULES.values()), self.draft.rules)
        }
        self.game_selector.clear()
        self.game_selector.addItems(self._games)
        self.game_selector.setCurrentText(self.draft.rules.name)
        self.tools.set_rules(self.draft.rules)

    def _update_shared_hand_box(self) -> None:
        if rules := self._games.get(self.game_selector.currentText()):
            self.shared_hand_box.setVisible(rules.may_share_hand and not rules.must_share_hand)

    def _use_template(self) -> None:
        rules = self._games[self.game_selector.currentText()]
        options = TemplateOptions(
            rules,
            self.seat_count_field.value(),
            rules.may_share_hand and self.shared_hand_box.isChecked(),
            self.spots_box.isChecked(),
        )
        self._replace_layout(rules, options.create_zones(options.seat_count), options)

    def _copy_layout(self) -> None:
        if path := ask_open_path(self, "The table to copy the layout from"):
            other = read_layout(path)[0]
            rules = load_rules(resolve_rules_path(other.rules, path.parent))
            self._replace_layout(rules, get_zone_outlines(other))

    def _replace_layout(
        self, rules: Rules, zones: Zones, template: TemplateOptions | None = None
    ) -> None:
        self.draft.rules = rules
        self.tools.apply_edit(zones)
        self._populate_games()
        self._align_to_print(zones, template)

    def _mirror_zones(self) -> None:
        zones = self.editor.zones
        self.tools.apply_edit(mirror_zones(zones, self.canvas.selected_keys or zones))

    def _start_dealer_check(self) -> None:
        self._earlier_frames = self.require_frames()
        self._dealer_check_timer.start()
        self.show_message(
            f"Within {_DEALER_CHECK_DELAY_S} seconds, stand where the dealer stands, with your "
            "hands at your sides, and stay there.",
            theme.NEUTRAL,
        )

    def _check_obstruction(self) -> None:
        views = zip(self.require_frames(), self._earlier_frames, self.draft.cameras, strict=True)
        self.draft.obstruction_masks = [
            detect_obstruction(frame.bgr, earlier_frame.bgr, camera.reference_image)
            for frame, earlier_frame, camera in views
        ]
        self._validate_layout()

    def _rotate_table(self) -> None:
        """Rotate the table frame by 90°, for cameras that are not behind the dealer."""
        if rig := self.draft.rig:
            centre_mm = np.divide(DEALER_CENTRE_MM, 2)
            self._set_rig(
                rig.transform_frame(
                    similarity_matrix(centre_mm, np.pi / 2) @ similarity_matrix(-centre_mm)
                )
            )

    def _set_rig(self, rig: CameraRig) -> None:
        self.draft.rig = self._aligned_rig = rig
        self._validate_layout()
        self.wizard_context.submit_job(self, partial(self.process_frames, self.require_frames()))

    def _align_to_print(self, zones: Zones, template: TemplateOptions | None = None) -> None:
        """Move the table frame so that `zones` match the print, or else fit `template` to view."""
        rig, frames = self.draft.rig, self.require_frames()
        assert rig
        self._aligned_rig, self._is_valid = rig, False

        def compute_alignment() -> UiCallback:
            orthophoto = render_orthophoto(rig, [frame.bgr for frame in frames])
            if alignment := align_layout(orthophoto, list(zones.values())):
                return partial(apply_result, transform_to_layout_frame(rig, alignment), zones)
            fitted = fit_template_to_view(template, rig, orthophoto) if template else zones
            return partial(apply_result, rig, fitted)

        def apply_result(aligned_rig: CameraRig, fitted_zones: Zones) -> None:
            if self.draft.rig is not rig or self.editor.zones is not zones:
                return
            self.editor.zones = fitted_zones
            self._set_rig(aligned_rig)
            if len(fitted_zones) < len(zones):
                seat_count = max(key.seat or 0 for key in fitted_zones)
                message = f"Only {seat_count} seat(s) fit the visible felt. {self.message}"
                self.show_message(message, theme.WARNING)

        self.show_message("Looking for these zones in the felt's print…")
        self.wizard_context.submit_job(self, compute_alignment)

    def _snap_to_print(self) -> None:
        rig, frames, zones = self.draft.rig, self.require_frames(), self.editor.zones
        selected = self.canvas.selected_keys or list(zones)
        assert rig

        def apply_result(found: Zones) -> None:
            if self.editor.zones is zones:
                self.tools.apply_edit({**zones, **found})
                if missed := [key for key in selected if key not in found]:
                    self.canvas.select_zones(missed)
                    raise InputError(
                        f"{len(found)} zones are on their lines. No line was found near the "
                        f"{len(missed)} that are now selected: move those by hand."
                    )

        self.show_message("Looking for each zone's printed line…")
        images = [frame.bgr for frame in frames]
        self.wizard_context.submit_job(
            self,
            lambda: partial(
                apply_result, snap_zones(render_orthophoto(rig, images), zones, selected)
            ),
        )

    def process_frames(self, frames: Sequence[Frame]) -> UiCallback:
        if (rig := self.draft.rig) is None:
            return lambda: None
        return partial(
            self._show_orthophoto, rig, render_orthophoto(rig, [frame.bgr for frame in frames])
        )

    def _show_orthophoto(self, rig: CameraRig, orthophoto: Orthophoto) -> None:
        if rig is self.draft.rig:
            self.canvas.set_background(orthophoto.image, orthophoto.origin_mm)

    def _get_zone_caption(self, key: ZoneKey) -> ZoneCaption:
        rules, coverage = self.draft.rules, self._coverage.get(key)
        name = format_zone_name(rules, key).removesuffix(" cards")
        if not key.for_cards:
            name = rules.get_wager_label(key.holds)
        if not (coverage and coverage.grade):
            return ZoneCaption(name, "?", theme.ERROR)
        resolution = f"{coverage.px:.0f} px" if key.for_cards else f"{coverage.px:.1f}"
        detail = "hidden" if coverage.hidden_fraction else resolution
        return ZoneCaption(name, detail, _GRADE_COLOURS[coverage.grade])

    def _validate_layout(self) -> None:
        coverage = self._coverage = self.draft.assess_zones()
        self.canvas.select_zones(self.canvas.selected_keys)
        key, worst = min(coverage.items(), key=lambda pair: pair[1].grade)
        poor_count = sum(zone.grade < CoverageGrade.GOOD for zone in coverage.values())
        error = "" if worst.grade == CoverageGrade.UNSEEN else self.draft.find_zones_error()
        self._is_valid = worst.grade > CoverageGrade.UNSEEN and not error
        if error:
            self.show_message(f"{error} Add the zone, or use a template.", theme.ERROR)
        elif poor_count:
            self.show_message(
                f"{poor_count} of {len(coverage)} zones fall short. Worst is {key}: "
                f"{worst.format_resolution(key)}. {worst.advice} "
                "After moving a camera, do Geometry again.",
                theme.WARNING if worst.grade == CoverageGrade.FAIR else theme.ERROR,
            )
        else:
            condition = ", also with a dealer in place" * bool(self.draft.obstruction_masks)
            self.show_message(
                f"All {len(coverage)} zones are seen well{condition}. "
                "Go on if they match the felt.",
                theme.SUCCESS,
            )

    def _describe_selection(self) -> None:
        selected = self.canvas.selected_keys
        if len(selected) == 1 and (coverage := self._coverage.get(key := selected[0])):
            self._detail.setText(
                f"{format_zone_name(self.draft.rules, key)}: camera {coverage.camera + 1}, "
                f"{coverage.format_resolution(key)}. {coverage.advice}"
            )
        else:
            self._detail.setText("Select a zone to see which camera reads it.")
