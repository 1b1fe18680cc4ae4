"""The page that imports another recorder's video files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QDateTime, Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import (
    QComboBox,
    QDateTimeEdit,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSlider,
    QWidget,
)

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from engine.settings_files import write_atomic
from ledger.repository import RoundRepository
from rounds.table_config import TableConfig, load_table_config
from rounds.zone_editing import LayoutEditor, describe_overlap, format_zone_name
from surveillance.video_import import (
    ZoneProposal,
    format_import_name,
    import_footage,
    propose_zones,
    read_image_at,
)
from vision.geometry import Array
from vision.profile.io import encode_profile
from vision.profile.schema import ZoneKey
from widgets import theme
from widgets.forms import (
    ProgressCallback,
    ask_open_path,
    ask_save_path,
    create_button,
    create_column,
    create_group,
    create_label,
    create_row,
    run_or_show_error,
    run_with_progress,
    set_label_text,
)
from widgets.zone_canvas import ZoneCanvas, ZoneCaption
from widgets.zone_tools import ZoneTools

_VIDEO_FILE_FILTER = "Videos (*.mp4 *.mkv *.avi *.mov *.ts);;All files (*)"
_PANEL_WIDTH_PX = 380


class ImportPage(QWidget):
    """`on_imported` receives the table name to show, or "" if the page has a warning to read."""

    def __init__(self, repository: RoundRepository, on_imported: Callable[[str], object]) -> None:
        super().__init__()
        self._repository, self._on_imported = repository, on_imported
        self._paths: list[Path] = []
        self.proposal: ZoneProposal | None = None
        self.files_label, self.status_label = create_label("None yet"), create_label()
        self.profile_field, self.name_field = QLineEdit(), QLineEdit()
        self.profile_field.setPlaceholderText("None: find the zones")
        self.game_selector, self.chips_field = QComboBox(), QLineEdit()
        for name, path in SHIPPED_RULES.items():
            self.game_selector.addItem(load_rules(path).name, name)
        self.chips_field.setPlaceholderText("To read wagers: red 5, green 25")
        self.start_time_field = QDateTimeEdit(QDateTime.currentDateTime())
        self.start_time_field.setDisplayFormat("yyyy-MM-dd HH:mm:ss")
        self.canvas = ZoneCanvas(LayoutEditor({}, describe_overlap), self._get_zone_caption)
        self.tools, self.time_slider = ZoneTools(self.canvas), QSlider(Qt.Orientation.Horizontal)
        self.time_slider.setTracking(False)
        self.time_slider.setAccessibleName("Position in the video")
        self.choose_button = create_button("Choose…", self._choose_videos)
        self.import_button = create_button("", partial(self._run_guarded, self._continue_import))
        self.save_button = create_button(
            "Save as a profile…", partial(self._run_guarded, self._save_profile)
        )
        self._build_layout()
        self.profile_field.textChanged.connect(lambda: self._show_proposal(None))
        self.game_selector.currentIndexChanged.connect(lambda: self._show_proposal(None))
        self.time_slider.valueChanged.connect(self._show_frame)
        self.tools.edit_rejected.connect(partial(self._show_status, colour=theme.WARNING))
        self.tools.zones_changed.connect(self.status_label.clear)
        self._show_proposal(None)

    def _build_layout(self) -> None:
        form, profile_button = QFormLayout(), create_button("Choose…", self._choose_profile)
        form.addRow(
            "Video", create_row(self.files_label, self.choose_button, stretched=self.files_label)
        )
        form.addRow("Starts at", self.start_time_field)
        form.addRow("Table profile", create_row(self.profile_field, profile_button))
        form.addRow("Game", self.game_selector)
        form.addRow("Table's name", self.name_field)
        form.addRow("Chips", self.chips_field)
        hint = create_label(
            "Drag a zone to move it, its corners to resize it, and its knob to turn it. "
            "Scroll to zoom. The slider shows another frame."
        )
        self._zone_controls = create_group(create_column(hint, self.tools, self.save_button))
        panel = create_group(
            create_column(form, self._zone_controls, self.import_button, self.status_label, None)
        )
        panel.setFixedWidth(_PANEL_WIDTH_PX)
        preview = create_column(self.canvas, self.time_slider)
        preview.setStretch(0, 1)
        layout = create_row(panel, preview)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)

    def _show_status(self, message: str, colour: QColor = theme.TEXT) -> None:
        set_label_text(self.status_label, message, colour)

    def _run_guarded(self, action: Callable[[], object]) -> None:
        try:
            action()
        except InputError as error:
            self._show_status(str(error), theme.WARNING)

    def _choose_videos(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Video files", "", _VIDEO_FILE_FILTER)[0]:
            self._paths = [Path(name) for name in names]
            others = f" and {len(names) - 1} more" * (len(names) > 1)
            self.files_label.setText(self._paths[0].name[:40] + others)
            self.name_field.setText(self._paths[0].stem)
            self._show_proposal(None)

    def _choose_profile(self) -> None:
        if path := ask_open_path(self, "A profile made for this view", "Profiles (*.toml)"):
            self.profile_field.setText(str(path))

    def _get_zone_caption(self, key: ZoneKey) -> ZoneCaption:
        assert self.proposal
        rules = self.proposal.rules
        if key.for_cards:
            return ZoneCaption(format_zone_name(rules, key), "", theme.SUCCESS)
        return ZoneCaption(rules.get_wager_label(key.holds), str(key.seat), theme.WARNING)

    def _show_proposal(self, proposal: ZoneProposal | None) -> None:
        self.proposal, has_profile = proposal, bool(self.profile_field.text().strip())
        self.canvas.editor.reset_zones(proposal.zones_px if proposal else {})
        self.canvas.select_zones([])
        self._zone_controls.setVisible(proposal is not None)
        self.time_slider.setEnabled(proposal is not None)
        self.import_button.setText("Import" if proposal or has_profile else "Find the zones")
        for field in (self.game_selector, self.name_field, self.chips_field):
            field.setEnabled(not has_profile)
        if not proposal:
            self.canvas.clear_background()
            self._show_status(
                "Choose one camera's video, in one file or several. With a profile, choose the "
                "files of all its cameras.",
                theme.MUTED,
            )
            return
        self.canvas.set_background(proposal.image)
        self.tools.set_rules(proposal.rules)
        self.time_slider.setRange(0, int(proposal.duration_s))
        self.time_slider.setValue(int(proposal.image_time_s))
        if proposal.pose:
            self._show_status(
                f"Found {proposal.round_count} round(s) and {len(proposal.zones_px)} zones. "
                "Check each zone and its name, then import."
            )
        else:
            self._show_status(
                "No round with two hands was found. Check the game, or drag the zones over the "
                "hands and add the other seats.",
                theme.WARNING,
            )

    def _show_frame(self, time_s: int) -> None:
        def show_image(image: Array) -> None:
            if self.proposal is proposal and self.time_slider.value() == time_s:
                self.canvas.set_background(image)

        if proposal := self.proposal:
            run_or_show_error(self, partial(read_image_at, proposal.segments, time_s), show_image)

    def _build_config(self) -> TableConfig:
        assert self.proposal
        name = self.name_field.text().strip() or "Video"
        return self.proposal.build_config(self.canvas.editor.zones, name, self.chips_field.text())

    def _save_profile(self) -> None:
        profile = self._build_config().profile
        content = encode_profile(
            profile.model_copy(update={"rules": self.game_selector.currentData()})
        )
        if path := ask_save_path(self, "Save the profile", f"{profile.name}.toml"):
            run_or_show_error(
                self,
                partial(write_atomic, path, content),
                lambda _: self._show_status(f"Saved {path.name}, for other video of this view."),
            )

    def _continue_import(self) -> None:
        paths, profile_name = self._paths, self.profile_field.text().strip()
        if not paths:
            raise InputError("Choose a video file first.")
        if not (self.proposal or profile_name):
            rules = load_rules(SHIPPED_RULES[self.game_selector.currentData()])
            task = partial(propose_zones, paths, rules)
            run_with_progress(self, "Finding the zones…", task, self._show_proposal)
            return
        drawn_config = self._build_config() if self.proposal else None
        start_ms, warnings = self.start_time_field.dateTime().toMSecsSinceEpoch(), list[str]()

        def run_import(on_progress: ProgressCallback) -> tuple[str, int]:
            config = drawn_config or load_table_config(Path(profile_name))
            round_count = import_footage(
                self._repository,
                paths,
                config,
                start_ms,
                on_progress,
                warnings.append,
                may_move=drawn_config is not None,
            )
            return format_import_name(config.profile.name), round_count

        def show_result(result: tuple[str, int]) -> None:
            name, round_count = result
            summary = f"Imported {round_count} round(s) as {name}."
            if not round_count:
                summary += " The video is stored, and can be viewed under Cameras."
            is_clean = round_count and not warnings
            self._show_status(
                "\n".join([summary, *warnings]), theme.SUCCESS if is_clean else theme.WARNING
            )
            self._on_imported(name if is_clean else "")

        run_with_progress(self, "Importing…", run_import, show_result)
