"""Step 1: choose the cameras, and check their image quality."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QComboBox,
    QDialog,
    QGridLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QProgressBar,
)

from calibration.image_quality import QualityMetric
from calibration.profile_draft import resolve_source
from calibration.wizard.base_page import UiCallback, WizardContext, WizardPage
from calibration.wizard.discovery_dialog import DiscoveryDialog
from calibration.wizard.frame_cache import list_usb_cameras
from calibration.wizard.planner_dialog import PlannerDialog
from engine.errors import InputError
from vision.profile.schema import MAX_CAMERAS, Camera, Controls
from vision.video.camera_secrets import redact_url
from vision.video.frame import Frame
from vision.video.live_sources import is_live
from vision.video.usb_camera import describe_unlocked_controls, lock_usb_controls
from widgets import theme
from widgets.forms import (
    ask_open_path,
    clear_layout,
    create_column,
    create_group,
    create_label,
    create_row,
    set_label_text,
)

_METRIC_NAMES = "Focus", "Exposure", "Glare", "Flicker"


def _is_usb(camera: Camera) -> bool:
    return is_live(camera.source or "") and "://" not in (camera.source or "")


class CamerasPage(WizardPage):
    title = "Cameras"
    instruction = (
        "Add each camera that looks at this table. Aim them so that together they see every "
        "card area and bet spot, then adjust each until its four meters are green. Press on a "
        "preview to magnify it."
    )
    frame_interval_s = 0.6

    def __init__(self, wizard_context: WizardContext) -> None:
        super().__init__(wizard_context)
        self.usb_selector, self.address_field = QComboBox(), QLineEdit()
        self.usb_selector.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.address_field.setPlaceholderText("rtsp://user:password@address/stream")
        self.address_field.returnPressed.connect(partial(self.run_guarded, self._add_address))
        self._camera_list = create_column()
        self._gauges: list[list[tuple[QProgressBar, QLabel]]] = []
        self._add_usb_button = self.create_button(
            "Add", lambda: self.add_camera(self.usb_selector.currentData())
        )
        controls = create_column(
            create_label("USB camera", "heading"),
            usb := create_row(
                self.usb_selector,
                self._add_usb_button,
                self.create_button("Look again", self._list_usb_devices),
            ),
            create_label("Network camera", "heading"),
            create_row(self.address_field, self.create_button("Add address", self._add_address)),
            self.create_button("Find cameras on the network…", self._discover_cameras),
            create_row(
                self.create_button("Use a recording…", self._add_file),
                self.create_button("Plan a rig…", lambda: self._open_dialog(PlannerDialog(self))),
            ),
            self._camera_list,
            None,
        )
        usb.setStretch(0, 1)
        self.set_controls(controls)
        self._list_usb_devices()
        self._rebuild_list()

    @property
    def is_complete(self) -> bool:
        return bool(self.draft.cameras) and all(self.wizard_context.frame_cache.latest_frames)

    def _list_usb_devices(self) -> None:
        self.usb_selector.clear()
        for source, name in (found := list_usb_cameras()).items():
            self.usb_selector.addItem(f"{name} ({source})", source)
        if not found:
            self.usb_selector.addItem("None is plugged in")
        self._add_usb_button.setEnabled(bool(found))

    def _add_address(self) -> None:
        if not is_live(address := self.address_field.text().strip()):
            raise InputError("Type an address that starts with rtsp://, or a USB camera's number.")
        self.add_camera(address)
        self.address_field.clear()

    def _add_file(self) -> None:
        if path := ask_open_path(self, "A recording or photo of the table", "All files (*)"):
            self.add_camera(resolve_source(str(path), Path()))

    def add_camera(self, source: str) -> None:
        cameras = self.draft.cameras
        if any(camera.source == source for camera in cameras):
            raise InputError("That camera is already in the list.")
        sources = [camera.source for camera in cameras]
        if None in sources:
            # A profile that was inferred or made by `--auto` has poses, but may have no sources.
            self._update_camera(sources.index(None), source=source)
            return
        if len(cameras) == MAX_CAMERAS:
            raise InputError(f"A table has a maximum of {MAX_CAMERAS} cameras. Remove one first.")
        self._set_cameras([*cameras, Camera(source=source)])

    def _update_camera(self, camera_index: int, **settings: str) -> None:
        """Change how a camera is reached, which keeps its pose."""
        cameras = self.draft.cameras
        cameras[camera_index] = cameras[camera_index].model_copy(update=settings)
        self.wizard_context.reconnect_cameras()
        self._rebuild_list()

    def _choose_certificate(self, camera_index: int) -> None:
        title, file_filter = "The camera's certificate, or its CA's", "PEM (*.pem *.crt)"
        if path := ask_open_path(self, title, file_filter):
            self._update_camera(camera_index, certificate=str(path.absolute()))

    def _open_dialog(self, dialog: QDialog) -> None:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def _discover_cameras(self) -> None:
        dialog = DiscoveryDialog(self)
        dialog.stream_chosen.connect(lambda url: self.run_guarded(partial(self.add_camera, url)))
        self._open_dialog(dialog)

    def _remove_camera(self, camera_index: int) -> None:
        self._set_cameras(
            [camera for n, camera in enumerate(self.draft.cameras) if n != camera_index]
        )

    def _set_cameras(self, cameras: list[Camera]) -> None:
        self.draft.cameras = cameras
        self.draft.reset_geometry()
        self.wizard_context.reconnect_cameras()
        self._rebuild_list()

    def _rebuild_list(self) -> None:
        clear_layout(self._camera_list)
        self._gauges = []
        for camera_index, camera in enumerate(self.draft.cameras):
            source, grid = camera.source or "", QGridLayout()
            display_name = (
                redact_url(source) if "://" in source or is_live(source) else Path(source).name
            )
            gauges = [(QProgressBar(), create_label(wrap=False)) for _ in _METRIC_NAMES]
            for row, (name, (bar, reading)) in enumerate(zip(_METRIC_NAMES, gauges, strict=True)):
                bar.setTextVisible(False)
                reading.setMinimumWidth(125)
                for column, widget in enumerate((create_label(name, wrap=False), bar, reading)):
                    grid.addWidget(widget, row, column)
            grid.setVerticalSpacing(2)
            heading = create_row(
                create_label(
                    f"Camera {camera_index + 1}: {display_name[:26] or 'no source yet'}",
                    "heading",
                    wrap=False,
                ),
                None,
                self.create_button("Remove", partial(self._remove_camera, camera_index)),
            )
            column_layout = create_column(heading, grid)
            if source.startswith("rtsps://"):
                choose = partial(self._choose_certificate, camera_index)
                column_layout.addWidget(self.create_button("Trust a certificate…", choose))
            self._camera_list.addWidget(create_group(column_layout))
            self._gauges.append(gauges)
        sources = [camera.source for camera in self.draft.cameras]
        if None in sources:
            self.show_message(f"Add the camera or recording for camera {sources.index(None) + 1}.")
        else:
            self.show_message("Waiting for frames…" if sources else "Add a camera to begin.")

    def process_frames(self, frames: Sequence[Frame]) -> UiCallback:
        return partial(self._show_metrics, self.wizard_context.measure_cameras(frames))

    def _show_metrics(self, metrics: list[list[QualityMetric]]) -> None:
        if len(metrics) != len(self._gauges):
            return
        self.show_message("Every image is sharp and well lit.", theme.SUCCESS)
        for camera_number, (camera_metrics, gauges) in enumerate(
            zip(metrics, self._gauges, strict=True), 1
        ):
            for metric, (bar, reading) in zip(camera_metrics, gauges, strict=True):
                colour = theme.WARNING if metric.advice else theme.SUCCESS
                bar.setValue(max(3, round(100 * metric.level)))
                bar.setStyleSheet(f"::chunk {{ background: {colour.name()}; border-radius: 4px }}")
                set_label_text(reading, metric.value_text, colour)
                if metric.advice:
                    self.show_message(
                        f"Camera {camera_number}, {metric.name.lower()}: {metric.advice}", colour
                    )

    def on_leave(self) -> None:
        """Lock each USB camera's current controls, which can be read only while it is closed."""
        cameras = self.draft.cameras
        unlocked_indices = [
            n for n, c in enumerate(cameras) if _is_usb(c) and c.controls == Controls()
        ]
        if unlocked_indices:
            self.wizard_context.frame_cache.stop_reading()
            for n in unlocked_indices:
                values, failed_names = lock_usb_controls(cameras[n].source or "")
                cameras[n] = cameras[n].model_copy(update={"controls": Controls(**values)})
                if failed_names:
                    message = describe_unlocked_controls(n, failed_names)
                    QMessageBox.warning(self, "Camera controls", message)
            self.wizard_context.reconnect_cameras()
