"""The window of `feltsight watch`, driven as a webcam's user would."""

import time

import numpy as np
from PyQt6.QtCore import QPoint, Qt

from dealer_ui.watch_window import WatchWindow
from dealer_ui.watch_worker import WatchWorker
from engine.registry import SHIPPED_RULES, load_rules
from rounds.inferred.session import InferredSession
from tests.support.webcam import CAMERA, lay_row, render_felt
from vision.video.frame import CameraOutage, Frame

FAR, NEAR = (0, -80), (0, 70)
HANDS = lay_row(["5c", "6d", "7h", "8s", "2h", "Td", "Ah"], FAR) + lay_row(
    ["2c", "3d", "4h", "9s", "9c", "Jd", "Kh"], NEAR
)


def test_one_click_names_the_dealer_and_an_outage_hides_the_result(qtbot):
    images = [render_felt([])]

    def stream_frames():
        while True:
            time.sleep(0.03)
            image, time_s = images[-1], time.monotonic()
            yield (
                CameraOutage(0, time_s, "unplugged")
                if image is None
                else Frame.from_bgr(0, time_s, image)
            )

    session = InferredSession(load_rules(SHIPPED_RULES["straights"]))
    worker = WatchWorker(session, stream_frames(), print)
    qtbot.addWidget(window := WatchWindow(worker))
    window.show()
    worker.start_threads()

    def wait_for_status(text):
        qtbot.waitUntil(lambda: window.status == text, timeout=30_000)

    def click_hand(centre_mm):
        x, y = window.to_widget_px(CAMERA.project_points(np.array(centre_mm))).astype(int)
        qtbot.mouseClick(window, Qt.MouseButton.LeftButton, pos=QPoint(x, y))

    try:
        wait_for_status("Lay out 7 cards for the dealer and, apart, 7 for a player")
        images.append(render_felt(HANDS))
        wait_for_status("Player wins? Click the dealer's hand to be sure")
        click_hand(NEAR)
        wait_for_status("Player wins")
        click_hand(FAR)
        wait_for_status("Dealer wins")
        images.append(None)
        wait_for_status("Camera 1 is lost (unplugged)")
    finally:
        worker.stop_threads()
