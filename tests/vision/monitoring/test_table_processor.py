"""Faults of cameras and recorders, applied to still images of a simulated table."""

import cv2
import numpy as np
import pytest

from engine.registry import SHIPPED_RULES, load_rules
from simulator.placement import place_stack
from simulator.rendering.flat_objects import FlatObjectKind
from simulator.rigs import MOUNTINGS
from simulator.scene_timeline import PlacedCard, PlacedObject
from simulator.session import SimulatedSession
from simulator.test_assets import get_chip_design
from vision.geometry import similarity_matrix
from vision.monitoring.events import CameraShifted, CameraStatusChanged
from vision.monitoring.intervals import UnreadableIntervals
from vision.monitoring.table_processor import TableProcessor
from vision.profile.scaling import FrameMismatchError
from vision.profile.schema import Profile, ZoneKey
from vision.video.frame import CameraOutage, Frame
from vision.zones.tracker import ZoneObservation

FPS = 10
DEALER, HAND, WAGER, TIE = (
    ZoneKey(None, "dealer"), ZoneKey(2, "cards"), ZoneKey(2, "player"), ZoneKey(2, "tie"),
)  # fmt: skip
EXPECTED = {DEALER: ["4d", "9c"], HAND: ["3s", "Kh"], WAGER: [("red",) * 3], TIE: []}


class StillTable:
    """Camera 1 owns every zone, and camera 2 sees the dealer's too."""

    def __init__(self):
        rules = load_rules(SHIPPED_RULES["two-card"])
        self.session = session = SimulatedSession(rules, 0, mounting=MOUNTINGS["rear"])
        profile = Profile.model_validate(session.build_profile_settings("two-card"))
        zones = tuple(zone for zone in profile.zones if zone.key in EXPECTED)
        self.profile = profile.model_copy(update={"zones": zones})
        self.rng = np.random.default_rng(0)
        chips = [get_chip_design("red")] * 3
        self.items = [place_stack(chips, session.zones[WAGER].centre, self.rng)] + [
            PlacedCard(card, session.zones[key].to_table @ similarity_matrix((24 * index, 0)))
            for key in (DEALER, HAND)
            for index, card in enumerate(EXPECTED[key])
        ]
        self.bare, self.busy = self.render_images([]), self.render_images(self.items)

    def render_images(self, items):
        """Return, for each camera, three images that differ in their sensor noise."""
        for renderer in self.session.renderers:
            renderer.set_items(items)
        return [
            [Frame.from_i420(0, 0, renderer.render_frame(0, ())).bgr for _ in range(3)]
            for renderer in self.session.renderers
        ]

    def run(self, degrade, duration_s=2.5, camera_count=1, is_live=False, busy=None):
        """Play a bare table for 1 s, then a dealt one. `degrade(image, index)` is camera 1."""
        processor, events = TableProcessor(self.profile, is_live), []
        for index in range(round(duration_s * FPS)):
            for camera in range(camera_count):
                image = (self.bare if index < FPS else busy or self.busy)[camera][index % 3]
                if (image := image if camera else degrade(image, index)) is not None:
                    events += processor.process_frame(Frame.from_bgr(camera, index / FPS, image))
        return events


@pytest.fixture(scope="module")
def table():
    return StillTable()


def get_last_readings(events):
    return {event.zone: event.reading for event in events if isinstance(event, ZoneObservation)}


def get_sure_values(events):
    return {
        zone: [each.value for each in reading.objects]
        for zone, reading in get_last_readings(events).items()
        if reading and reading.is_unobstructed and not reading.is_uncertain
    }


def is_questioned(reading):
    """The chip reader can take an unknown object for stacks, but never for likely ones."""
    is_doubtful = reading.stacks and not any(stack.is_probable for stack in reading.stacks)
    return bool(reading.unknown_objects or is_doubtful)


def get_statuses(events):
    return [event for event in events if isinstance(event, CameraStatusChanged)]


def translate(image, x, y, roll_rad=0):
    matrix = similarity_matrix((x, y), roll_rad)[:2]
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def add_flicker(image, index):
    gains = 1 - 0.075 * (1 + np.sin(np.arange(len(image)) / 32 + 2.1 * index))
    return (image * gains.astype(np.float32)[:, None, None]).astype(np.uint8)


def add_noise(image, index):
    cv2.setRNGSeed(index + 1)
    noise = cv2.randn(np.empty(image.shape[:2], np.int16), 0, 10)
    return cv2.add(image, cv2.merge([noise] * 3), dtype=cv2.CV_8U)


def start_at(first_index, change):
    return lambda image, index: change(image) if index >= first_index else image


def change_colour(gains, offsets=(0, 0, 0)):
    matrix = np.column_stack([np.diag(gains), offsets]).astype(float)
    return start_at(7, lambda image: cv2.transform(image, matrix))


READABLE = {
    "vibration": lambda image, n: translate(image, 2.3 * np.sin(2.3 * n), 1.7 * np.cos(1.7 * n)),
    "rolling vibration": lambda image, n: translate(image, 0, 0, 0.0015 * np.sin(2.3 * n)),
    "flicker": add_flicker,
    "noise": add_noise,
    "dimming": change_colour([0.5] * 3),
    "warm light": change_colour([0.6, 0.85, 1]),
    "warm from the start": lambda image, _: cv2.transform(image, np.diag([0.6, 0.85, 1])),
    "blue glow": change_colour([1] * 3, (35, 4, 0)),
    "padded": lambda image, _: cv2.copyMakeBorder(image, 0, 8, 0, 0, cv2.BORDER_CONSTANT),
    "stretched": lambda image, _: cv2.resize(image, (1920, 1088)),
    "rescaled in mid-stream": start_at(7, lambda image: cv2.resize(image, (2304, 1296))),
}


@pytest.mark.parametrize("name", READABLE)
def test_a_degraded_camera_is_read_with_no_alarm(table, name):
    events = table.run(READABLE[name])
    assert get_sure_values(events) == EXPECTED
    assert not [event for event in events if not isinstance(event, ZoneObservation)]


def convert_to_grey(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


@pytest.mark.parametrize(
    ("degrade", "expected"),
    [
        (lambda image, _: image // 12, "Camera 1 is dark"),
        (lambda image, _: cv2.resize(cv2.resize(image, (4, 3)), (1920, 1080)), "is covered"),
        (lambda image, _: translate(image, 90, 0), "Camera 1 is bumped"),
        (lambda image, n: translate(image, 40 * np.sin(n), 25 * np.cos(n)), "keeps moving"),
        (lambda image, _: cv2.flip(image, 1), "Camera 1 is mirrored"),
        (lambda image, _: convert_to_grey(image), "Camera 1 has no colour"),
        (lambda image, _: image[:, :1440], "Camera 1 gives 1440x1080 frames"),
    ],
)
def test_a_fault_is_named_within_two_seconds_and_nothing_is_sure_until_it_ends(
    table, degrade, expected
):
    events = table.run(lambda image, n: degrade(image, n) if 14 <= n < 34 else image, 5.5)
    *alarms, recovery = get_statuses(events)
    assert any(expected in alarm.fault and alarm.time_s < 3.4 for alarm in alarms)
    assert (recovery.fault, set(alarms[0].zones)) == (None, set(EXPECTED))
    assert 1.2 <= alarms[0].since_s <= 1.5
    during = [event for event in events if 1.5 < event.time_s < 3.4]
    assert not any(get_sure_values(during).values())
    assert get_sure_values(events) == EXPECTED


def test_a_camera_that_is_mirrored_from_the_start_raises_an_alarm(table):
    profile = Profile.model_validate(table.session.build_profile_settings("two-card"))
    processor, image = TableProcessor(profile), cv2.flip(table.bare[0][0], 1)
    frames = (Frame.from_bgr(0, index / FPS, image) for index in range(FPS))
    (alarm,) = [event for frame in frames for event in processor.process_frame(frame)]
    assert alarm.fault.startswith("Camera 1 is mirrored")


def test_a_frozen_recording_is_reported_as_an_interval(table):
    frozen, intervals = table.busy[0][0], UnreadableIntervals()
    for status in get_statuses(table.run(lambda image, n: frozen if 20 <= n < 42 else image, 5.5)):
        intervals.add_event(status)
    (interval,) = intervals.intervals
    assert interval.cause == "Camera 1 is frozen"
    assert (interval.start_s, interval.end_s) == pytest.approx((2, 4.4), abs=0.5)


def test_a_recording_with_no_noise_is_frozen_only_if_another_camera_sees_motion(table):
    def repeat_frame(*_):
        return table.bare[0][0]

    assert not get_statuses(table.run(repeat_frame, 3))
    (status,) = get_statuses(table.run(repeat_frame, 3, camera_count=2))
    assert status.fault == "Camera 1 is frozen"


def test_another_camera_takes_over_the_zones_that_it_sees(table):
    events = table.run(lambda image, n: image if n < 6 else None, 3.5, camera_count=2)
    (status,) = get_statuses(events)
    assert (status.camera, status.since_s, set(status.zones)) == (0, 0.5, {HAND, WAGER, TIE})
    assert get_sure_values(events) == {DEALER: EXPECTED[DEALER]}
    assert all(card.outline_px is None for card in get_last_readings(events)[DEALER].cards)


def test_another_camera_reads_a_zone_that_is_blocked_in_its_own(table):
    pinhole = table.profile.cameras[0].pose.to_pinhole()
    x, y = pinhole.project_points(table.session.zones[DEALER].centre).astype(int).tolist()

    def add_swaying_body(image, index):
        corner = x - 150 + 20 * (index % 3), y - 80
        return (
            cv2.rectangle(image.copy(), corner, (1919, 1079), (30,) * 3, -1) if index > 7 else image
        )

    events = table.run(add_swaying_body, 3, camera_count=2)
    assert (get_sure_values(events), get_statuses(events)) == (EXPECTED, [])


def test_a_dim_first_frame_is_not_kept_as_the_reference(table):
    events = table.run(lambda image, index: image // 3 if index < 2 else image, 3)
    assert get_sure_values(events) == EXPECTED
    assert np.percentile(get_last_readings(events)[HAND].cards[0].crop, 80) > 180


def test_a_phone_that_is_there_from_the_start_is_told_from_print_by_the_other_seats(table):
    profile = Profile.model_validate(table.session.build_profile_settings("two-card"))
    zones = tuple(zone for zone in profile.zones if zone.holds == "tie" and zone.camera == 1)
    processor = TableProcessor(profile.model_copy(update={"zones": zones}))
    phone = PlacedObject(FlatObjectKind.PHONE, table.session.zones[TIE].to_table)
    images = table.render_images([phone])[0]
    frames = (Frame.from_bgr(0, index / 2, images[index % 3]) for index in range(16))
    events = [event for frame in frames for event in processor.process_frame(frame)]
    assert is_questioned(get_last_readings(events)[TIE])


def test_an_outage_withdraws_every_reading(table):
    processor = TableProcessor(table.profile)
    for index in range(5):
        list(processor.process_frame(Frame.from_bgr(0, index / FPS, table.bare[0][index % 3])))
    events = list(processor.process_frame(CameraOutage(0, 1.0, "unplugged")))
    assert get_statuses(events)[0].fault == "Camera 1 is lost (unplugged)"
    assert get_last_readings(events) == dict.fromkeys(EXPECTED)


@pytest.mark.parametrize("shift_px", [6, 18])
def test_a_small_shift_is_followed_and_a_phone_is_not_learned_as_print(table, shift_px):
    plaque = PlacedObject(FlatObjectKind.PHONE, table.session.zones[TIE].to_table)
    busy = table.render_images([*table.items, plaque])
    events = table.run(start_at(15, lambda image: translate(image, shift_px, 0)), 4, busy=busy)
    (shift,) = [event for event in events if not isinstance(event, ZoneObservation)]
    assert isinstance(shift, CameraShifted)
    assert shift.moved_px == pytest.approx(shift_px, abs=1.5)
    assert get_sure_values(events) == {key: EXPECTED[key] for key in (DEALER, HAND, WAGER)}
    assert is_questioned(get_last_readings(events)[TIE])


def test_a_recording_of_another_view_is_refused_at_once(table):
    with pytest.raises(FrameMismatchError, match=r"1440x1080 frames.*1920x1080"):
        table.run(lambda image, _: image[:, :1440])


def test_zones_that_never_come_to_rest_raise_an_alarm(table):
    (alarm,) = get_statuses(table.run(lambda _, n: [table.bare, table.busy][n % 2][0][0], 7))
    assert alarm.fault.startswith("Camera 1 cannot read the table")


def test_cards_that_are_out_of_focus_raise_an_alarm(table):
    def blur_cards(image, index):
        is_card = cv2.dilate(
            cv2.inRange(image, (150,) * 3, (255,) * 3), np.ones((25, 25), np.uint8)
        )
        return (
            cv2.copyTo(cv2.blur(image, (21, 21)), is_card, image.copy()) if index >= 10 else image
        )

    (alarm,) = get_statuses(table.run(blur_cards, 3))
    assert alarm.fault.startswith("Camera 1 cannot read the cards")
