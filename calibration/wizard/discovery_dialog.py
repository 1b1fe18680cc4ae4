"""The dialog that lists the ONVIF cameras on the local networks."""

from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtNetwork import QAbstractSocket, QNetworkInterface
from PyQt6.QtWidgets import QDialog, QLineEdit, QWidget

from widgets import theme
from widgets.application import run_in_background
from widgets.forms import (
    TextTable,
    create_button,
    create_column,
    create_label,
    create_row,
    set_label_text,
)

if TYPE_CHECKING:
    from calibration.camera_discovery import NetworkCamera


def list_local_addresses() -> list[str]:
    """Return this PC's IPv4 address on each running network that has multicast."""
    flags = QNetworkInterface.InterfaceFlag.IsRunning | QNetworkInterface.InterfaceFlag.CanMulticast
    return [
        entry.ip().toString()
        for interface in QNetworkInterface.allInterfaces()
        if flags in interface.flags()
        for entry in interface.addressEntries()
        if entry.ip().protocol() == QAbstractSocket.NetworkLayerProtocol.IPv4Protocol
    ]


class DiscoveryDialog(QDialog):
    """Searches when it is created. `stream_chosen` carries an RTSP URL with its credentials."""

    stream_chosen = pyqtSignal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Cameras on the network")
        self._cameras: list[NetworkCamera] = []
        self.camera_table, self.status_label = TextTable("Address", "Name"), create_label()
        self.user_field, self.password_field = QLineEdit(), QLineEdit()
        self.user_field.setPlaceholderText("The camera's user name")
        self.password_field.setPlaceholderText("Password")
        self.password_field.setEchoMode(QLineEdit.EchoMode.Password)
        self.add_button = create_button("Add this camera", self._add_selected_camera, "main")
        self._search_button = create_button("Search again", self._search_network)
        buttons = self._search_button, None, create_button("Close", self.reject), self.add_button
        layout = create_column(
            self.camera_table,
            create_row(self.user_field, self.password_field),
            self.status_label,
            create_row(*buttons),
        )
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.add_button.setDefault(True)
        self.resize(560, 400)
        self._search_network()

    def _show_status(self, message: str, is_busy: bool = False) -> None:
        set_label_text(self.status_label, message, theme.TEXT if is_busy else theme.NEUTRAL)
        self._search_button.setEnabled(not is_busy)
        self.add_button.setEnabled(bool(self._cameras) and not is_busy)

    def _search_network(self) -> None:
        # The SOAP library is slow to import, and most visits do not need it.
        from calibration.camera_discovery import discover_cameras

        self._show_status("Searching…", is_busy=True)
        search = partial(discover_cameras, list_local_addresses())
        run_in_background(self, search, self._show_cameras, self._show_status)

    def _show_cameras(self, cameras: list[NetworkCamera]) -> None:
        self._cameras = cameras
        self.camera_table.set_rows((camera.host, camera.name) for camera in cameras)
        self.camera_table.select_row(0)
        self._show_status(
            "Choose a camera, and type its user name and password."
            if cameras
            else "No camera answered. Check that ONVIF discovery is enabled in the camera and "
            "that it is on this PC's network, or type its rtsp:// address."
        )

    def _add_selected_camera(self) -> None:
        from calibration.camera_discovery import get_stream_url

        def accept_stream(url: str) -> None:
            self.stream_chosen.emit(url)
            self.accept()

        camera = self._cameras[self.camera_table.selected_row or 0]
        request = partial(
            get_stream_url, camera, self.user_field.text(), self.password_field.text()
        )
        self._show_status(f"Asking {camera.host} for its stream…", is_busy=True)
        run_in_background(self, request, accept_stream, self._show_status)
