"""The rounds and the profile of a table, inferred from a whole recording."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from engine.round_json import Record
from engine.rules import Rules
from rounds.inferred.assembly import InferredRound
from rounds.inferred.layout import InferredLayout, infer_layout
from rounds.inferred.results import SeatAssignment, build_inferred_record, number_seats
from rounds.inferred.session import InferredSession
from rounds.inferred.wagers import LocatedStack, StackSampler, estimate_wagers
from rounds.table_config import SHARED_ZONE
from vision.geometry import Array
from vision.profile.schema import Camera, Pose, Profile, Zone
from vision.video.file_sources import VideoSegment, open_footage
from vision.video.frame import Frame


@dataclass(frozen=True, eq=False)
class InferredTable:
    """`profile` applies to `image`, the first frame. It is None if no round has two hands."""

    rounds: list[Record]
    profile: Profile | None
    image: Array | None


def _assign_seats(
    round_: InferredRound, layout: InferredLayout | None, stacks: Sequence[LocatedStack]
) -> list[SeatAssignment]:
    hands = {layout.hand_zones.get(hand): hand for hand in round_.players} if layout else {}
    if not layout or None in hands or len(hands) < len(round_.players):
        return number_seats(round_)
    amounts, shared = estimate_wagers(layout, stacks), hands.get(SHARED_ZONE)
    by_seat = {key.seat: hand for key, hand in hands.items() if key and key.seat}
    numbers = sorted({*by_seat, *(key.seat for key in amounts if key.seat)}) or [1] * bool(shared)
    return [
        SeatAssignment(
            number,
            by_seat.get(number, shared),
            {
                key.holds: amounts[key]
                for key in layout.zones
                if key.seat == number and amounts[key]
            },
        )
        for number in numbers
    ]


def _build_profile(layout: InferredLayout, size_px: tuple[int, int]) -> Profile:
    zones = [
        Zone(
            camera=1,
            seat=key.seat,
            holds=key.holds,
            outline_mm=outline.astype(float).round(1).tolist(),
        )
        for key, outline in layout.zones.items()
    ]
    camera = Camera(pose=Pose.from_pinhole(layout.camera, size_px))
    return Profile(name="Inferred table", cameras=(camera,), zones=tuple(zones))


def infer_table(
    segments: Sequence[VideoSegment],
    rules: Rules,
    on_progress: Callable[[float], object] = lambda _: None,
) -> InferredTable:
    """`on_progress` gets each frame's time. The profile's `rules` is for the caller to set."""
    session, sampler, image = InferredSession(rules), StackSampler(), None
    with closing(open_footage([segments])) as frames:
        for frame in frames:
            assert isinstance(frame, Frame)
            on_progress(frame.time_s)
            image = frame.bgr if image is None else image
            session.process_frame(frame)
            sampler.process_frame(frame, session.scene.to_reference, session.is_showdown)
    if image is None:
        return InferredTable([], None, None)
    rounds, size_px = session.get_rounds(), (image.shape[1], image.shape[0])
    stacks = [sampler.get_stacks(round_.start_s) for round_ in rounds]
    stacks_px = np.reshape([stack.position_px for own in stacks for stack in own], (-1, 2))
    layout = infer_layout(rules, rounds, stacks_px, size_px)
    records = [
        build_inferred_record(rules, number, round_, _assign_seats(round_, layout, own))
        for number, (round_, own) in enumerate(zip(rounds, stacks, strict=True), 1)
    ]
    return InferredTable(records, _build_profile(layout, size_px) if layout else None, image)
