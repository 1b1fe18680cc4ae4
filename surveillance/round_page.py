"""One round: video, timeline, amounts due and paid, and reviewers' annotations."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCheckBox, QLineEdit, QSplitter, QTabWidget, QWidget

from ledger.repository import RoundRepository, StoredRound
from surveillance.annotations import (
    get_latest_record,
    include_own_events,
    list_annotations,
    reload_round,
)
from surveillance.correction_dialog import CorrectionDialog
from surveillance.evidence_export import export_evidence
from surveillance.overlays import RoundOverlays
from surveillance.reanalysis import reanalyse_round
from surveillance.recordings import merge_periods
from surveillance.seat_table import SeatTable
from surveillance.time_range import format_timestamp
from surveillance.timeline import TimelineEntry, build_timeline
from surveillance.timeline_bar import TimelineMarker
from surveillance.video_player import PlaybackClip, VideoPlayer
from vision.geometry import Array
from widgets import theme
from widgets.controls import ImageView
from widgets.forms import (
    TextTable,
    ask_save_path,
    create_button,
    create_column,
    create_group,
    create_label,
    create_row,
    run_or_show_error,
    run_with_progress,
)


def _build_clip(stored_round: StoredRound, entries: list[TimelineEntry]) -> PlaybackClip:
    row, start_ms = stored_round.row, stored_round.start_ms
    periods_ms = ((s.start_ms, s.end_ms) for s in stored_round.segments if not s.deleted)
    length_s = (row.end_ms - start_ms) / 1000
    markers = [TimelineMarker(0, length_s, stored_round.title, f"Round {row.number}")]
    markers += [
        TimelineMarker(entry.time_s, entry.time_s, entry.text, is_alert=True)
        for entry in entries
        if entry.is_notable
    ]
    return PlaybackClip(
        stored_round.title,
        start_ms,
        stored_round.span_s,
        stored_round.get_video_segments(),
        merge_periods(periods_ms, start_ms),
        markers,
        RoundOverlays(stored_round),
    )


def _find_initial_entry(entries: list[TimelineEntry], seat: int | None, alert: str | None) -> int:
    """Return the index of `alert`, or of the first image of the seat's cards, or of the start."""
    prefix = alert or f"Seat {seat} cards"
    for index, entry in enumerate(entries):
        if entry.text.startswith(prefix) and entry.seat == seat and (alert or entry.image_names):
            return index
    return next(index for index, entry in enumerate(entries) if entry.time_s >= 0)


class RoundPage(QWidget):
    def __init__(self, repository: RoundRepository) -> None:
        super().__init__()
        self._repository = repository
        self.stored_round: StoredRound | None = None
        self._latest_request: object = None
        self.entries: list[TimelineEntry] = []
        self.correction_dialog: CorrectionDialog | None = None
        self.heading, self.status_label = create_label("Choose a round."), create_label(wrap=False)
        self.heading.setStyleSheet("font-weight: bold")
        self.player, self.seats = VideoPlayer(repository), SeatTable()
        self.timeline = TextTable("Time", "What happened")
        self.notes = TextTable("When", "Who", "Note")
        self.corrections = TextTable("When", "Signed by", "Change", "Reason")
        self.differences = TextTable("How the current models differ from the stored round")
        self.image_views, self.note_field = [ImageView(), ImageView()], QLineEdit()
        self.note_field.setPlaceholderText("Add a note, and press Enter")
        self.marks = {"flag": QCheckBox("Flag"), "hold": QCheckBox("Hold")}
        self.correct_button = create_button("Correct…", self._open_correction_dialog)
        self.reanalyse_button = create_button("Re-analyse", self._start_reanalysis)
        self.export_button = create_button("Export evidence…", self._export_evidence)
        for kind, box in self.marks.items():
            box.clicked.connect(partial(self._set_mark, kind))
        self.note_field.returnPressed.connect(self._add_note)
        self.timeline.currentItemChanged.connect(self._seek_to_entry)
        self.timeline.itemClicked.connect(self._seek_to_entry)
        self.player.still_saved.connect(lambda name: self.status_label.setText(f"Saved {name}."))
        self._build_layout()
        self.setEnabled(False)

    def _build_layout(self) -> None:
        timeline_layout = create_row(self.timeline, *self.image_views)
        for index, stretch in enumerate((6, 2, 2)):
            timeline_layout.setStretch(index, stretch)
        self.tabs = QTabWidget()
        self.tabs.addTab(create_group(timeline_layout), "Timeline")
        self.tabs.addTab(self.notes, "Notes")
        self.tabs.addTab(self.corrections, "Corrections")
        self.tabs.addTab(self.differences, "Re-analysis")
        splitter = QSplitter(Qt.Orientation.Vertical)
        for widget in (self.player, self.seats, self.tabs):
            splitter.addWidget(widget)
        splitter.setSizes([5000, 2300, 2700])
        buttons = self.correct_button, self.reanalyse_button, self.export_button
        layout = create_column(
            create_row(self.heading, *self.marks.values(), *buttons, stretched=self.heading),
            splitter,
            create_row(self.note_field, self.status_label, stretched=self.note_field),
        )
        layout.setContentsMargins(8, 6, 6, 6)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def open_round(
        self, recording_id: str, number: int, seat: int | None = None, alert: str | None = None
    ) -> None:
        """Load a round and seek to `alert`, or the cards of `seat`, or else the first card."""
        self._latest_request = request = object()

        def load_round() -> tuple[StoredRound, list[TimelineEntry], PlaybackClip]:
            stored_round = include_own_events(self._repository.view_round(recording_id, number))
            entries = build_timeline(stored_round)
            return stored_round, entries, _build_clip(stored_round, entries)

        def show_round(loaded: tuple[StoredRound, list[TimelineEntry], PlaybackClip]) -> None:
            if self._latest_request is not request:
                return
            stored_round, self.entries, clip = loaded
            self._show_details(stored_round)
            seat_numbers = [row.seat for row in self.seats.seat_rows]
            if seat and seat in seat_numbers:
                self.seats.select_row(seat_numbers.index(seat))
            entry_index = _find_initial_entry(self.entries, seat, alert)
            self.player.load_clip(clip, self.entries[entry_index].time_s)
            self.timeline.set_rows(
                (
                    (format_timestamp(clip.origin_ms + round(entry.time_s * 1000))[11:], entry.text)
                    for entry in self.entries
                ),
                (theme.WARNING if entry.is_notable else None for entry in self.entries),
            )
            self.timeline.select_row(entry_index)
            self.differences.set_rows([])
            self.status_label.clear()
            self.setEnabled(True)

        run_or_show_error(self, load_round, show_round)

    def _show_details(self, stored_round: StoredRound) -> None:
        """Show everything that a reviewer's action can change."""
        self.stored_round, record = stored_round, stored_round.record
        annotations = list_annotations(stored_round)
        parts = [stored_round.title, format_timestamp(stored_round.start_ms)]
        parts += [f"dealt by {record['dealt_by'] or 'nobody'}"]
        parts += ["void"] * record["void"] + ["under way"] * stored_round.row.open
        self.heading.setText(" · ".join(parts + ["corrected in review"] * bool(annotations)))
        self.seats.show_record(stored_round.config.rules, record, get_latest_record(stored_round))
        self.notes.set_rows(
            (format_timestamp(note.at_ms), note.details["who"], note.details["text"])
            for note in stored_round.notes
        )
        self.corrections.set_rows(
            (format_timestamp(a.at_ms), a.reviewer, a.format_changes(), a.reason)
            for a in annotations
        )
        for kind, box in self.marks.items():
            box.setChecked(kind in stored_round.marks)
        self.correct_button.setEnabled(not stored_round.row.open)

    def _seek_to_entry(self) -> None:
        stored_round, row_index = self.stored_round, self.timeline.selected_row
        if stored_round and row_index is not None:
            entry = self.entries[row_index]
            self.player.seek_to(entry.time_s)

            def show_images(images: list[Array | None]) -> None:
                for view, image in zip(self.image_views, [*images, None, None], strict=False):
                    view.set_image(image)
                if any(image is None for image in images):
                    self.status_label.setText("This line's images have expired.")

            run_or_show_error(
                self, lambda: list(map(stored_round.load_image, entry.image_names)), show_images
            )

    def _apply_change(
        self,
        stored_round: StoredRound,
        task: Callable[[], object],
        status: str,
        tab: QWidget | None = None,
    ) -> None:
        """Run `task` in the background, then reload the round and show `tab`."""

        def run_task() -> StoredRound:
            task()
            return reload_round(stored_round)

        def show_result(reloaded: StoredRound) -> None:
            self.status_label.setText(status)
            if self.stored_round and self.stored_round.row[:2] == reloaded.row[:2]:
                # Two changes can finish in either order.
                self._show_details(max(reloaded, self.stored_round, key=lambda r: len(r.events)))
                self.tabs.setCurrentWidget(tab or self.tabs.currentWidget())
                if tab is self.notes:
                    self.note_field.clear()

        run_or_show_error(self, run_task, show_result)

    def _set_mark(self, kind: str, is_set: bool) -> None:
        if stored_round := self.stored_round:
            task = partial(self._repository.set_mark, stored_round, kind, is_set)
            self._apply_change(
                stored_round, task, f"{kind.title()} {'set' if is_set else 'lifted'}."
            )

    def _add_note(self) -> None:
        if stored_round := self.stored_round:
            task = partial(self._repository.add_note, stored_round, self.note_field.text())
            self._apply_change(stored_round, task, "Noted.", self.notes)

    def _open_correction_dialog(self) -> None:
        if self.correction_dialog:
            self.correction_dialog.deleteLater()
        if stored_round := self.stored_round:
            self.correction_dialog = CorrectionDialog(self, stored_round)
            self.correction_dialog.accepted.connect(
                partial(self._apply_change, stored_round, tuple, "Signed.", self.corrections)
            )
            self.correction_dialog.show()

    def _start_reanalysis(self) -> None:
        def show_differences(lines: list[str]) -> None:
            if stored_round is self.stored_round:
                self.differences.set_rows([text] for text in lines or ["No difference."])
                self.tabs.setCurrentWidget(self.differences)

        if stored_round := self.stored_round:
            task = partial(reanalyse_round, stored_round)
            run_with_progress(self, "Reading the video again…", task, show_differences)

    def _export_evidence(self) -> None:
        if not (stored_round := self.stored_round):
            return
        name = f"{stored_round.title}.zip".replace(",", "")
        if path := ask_save_path(self, "Export evidence", name):
            run_with_progress(
                self,
                "Exporting the evidence…",
                partial(export_evidence, stored_round, path),
                lambda _: self.status_label.setText(f"Exported {path.name}."),
            )
