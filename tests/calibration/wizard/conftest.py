import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QPushButton

from calibration.profile_draft import ProfileDraft
from calibration.wizard.window import WizardWindow
from tests.support.rigs import SimulatedTable
from widgets.theme import apply_theme

LEFT = Qt.MouseButton.LeftButton


class WizardDriver:
    """Drives the wizard through its widgets, and accepts its dialogs."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.logged, self.file, self.questions = qtbot, [], None, []
        for dialog in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(self.file), ""))
        monkeypatch.setattr(QMessageBox, "question", self._answer_yes)
        monkeypatch.setattr(QMessageBox, "information", self._answer_yes)
        monkeypatch.setattr(QInputDialog, "getItem", lambda *asked: (next(iter(asked[3])), True))

    def _answer_yes(self, _parent, _title, message):
        self.questions.append(message)
        return QMessageBox.StandardButton.Yes

    def open_wizard(self, table=None, sources=(), **opener):
        self.wizard = WizardWindow(
            table, sources, lambda *entry: self.logged.append(entry), **opener
        )
        self.qtbot.addWidget(self.wizard)
        self.wizard.resize(1280, 800)
        self.wizard.show()
        return self.wizard

    @property
    def page(self):
        return self.wizard.current_page

    def wait_until(self, condition):
        def assert_condition():
            self.wizard._update_view()
            assert condition(), self.wizard.banner.text()

        self.qtbot.waitUntil(assert_condition, timeout=40_000)

    def get_marks(self):
        """Return the mark beside each step's title."""
        self.wizard._update_view()
        return {
            parts[1]: "".join(parts[2:]) for parts in (t.text().split() for t in self.wizard.tabs)
        }

    def list_checklist(self):
        checklist = self.page.checklist
        return [checklist.item(row).text() for row in range(checklist.count())]

    def wait_for_message(self, message):
        self.wait_until(lambda: message in self.wizard.banner.text())

    def click_button(self, message):
        self.qtbot.wait(1)
        buttons = self.wizard.findChildren(QPushButton)
        button = next(b for b in buttons if message in b.text() and b.isVisible())
        self.wait_until(button.isEnabled)
        self.qtbot.mouseClick(button, LEFT)

    def place_objects(self, table, objects):
        frames = table.set_items(objects)
        self.wait_until(lambda: self.wizard.wizard_context.frame_cache.latest_frames == frames)

    def wait_for_sample(self):
        before_s = self.wizard._last_sample_s
        self.wait_until(lambda: self.wizard._last_sample_s > before_s)

    def drag_mouse(self, start, end):
        canvas = self.page.canvas
        start, end = (QPoint(*np.round(point).astype(int).tolist()) for point in (start, end))
        self.qtbot.mousePress(canvas, LEFT, pos=start)
        self.qtbot.mouseMove(canvas, end)
        self.qtbot.mouseRelease(canvas, LEFT, pos=end)


@pytest.fixture
def user(qtbot, qapp, monkeypatch):
    apply_theme(qapp)
    return WizardDriver(qtbot, monkeypatch)


@pytest.fixture
def saved_table(tmp_path):
    """A calibrated table whose cameras are photos."""
    table, path = SimulatedTable(12, "two-card"), tmp_path / "old.toml"
    draft = ProfileDraft.from_profile(table.profile, tmp_path)
    for n, frame in enumerate(table.frames):
        cv2.imwrite(photo := str(tmp_path / f"{n}.jpg"), frame.bgr)
        draft.cameras[n] = draft.cameras[n].model_copy(update={"source": photo})
    for draft.name in ("First", "Second"):
        draft.save_to_file(path, {}, lambda *_: None)
    return path
