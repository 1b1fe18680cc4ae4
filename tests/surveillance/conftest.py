import subprocess

import pytest
from PyQt6.QtWidgets import QFileDialog

from surveillance.window import ReviewWindow
from widgets.theme import apply_theme

TIMEOUT_MS = 20_000


def extract_pdf_text(pdf):
    command = ["pdftotext", "-layout", "-", "-"]
    output = subprocess.run(command, input=pdf, capture_output=True, check=True).stdout
    return " ".join(output.decode().split())


@pytest.fixture
def wait_until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)


@pytest.fixture
def open_review(qtbot, qapp, wait_until):
    def open_window(repository):
        apply_theme(qapp)
        qtbot.addWidget(window := ReviewWindow(repository))
        window.show()
        wait_until(window.search_page.status_label.text)
        return window

    return open_window


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    """Make the next save dialog return `name` in the test's directory."""

    def set_name(name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        return tmp_path / name

    return set_name
