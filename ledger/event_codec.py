"""Converts round events to and from their stored form. Images are stored as WebP blobs."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import cv2
import numpy as np

from ledger import event_schema as schema
from ledger.chain import Body, compute_sha256
from ledger.images import encode_stored_image
from rounds.entries import (
    Entry,
    HandEntered,
    HandKilled,
    PayoutApproved,
    RoundEnded,
    RoundStarted,
    RoundVoided,
    TokeEntered,
    WagerEntered,
)
from rounds.events import (
    Authorization,
    EntryApplied,
    ObservationInterrupted,
    RoundEvent,
    RoundOpened,
    TimerElapsed,
)
from vision.geometry import Array
from vision.profile.schema import ZoneKey
from vision.readings import CardObservation, StackObservation, UnknownObject, ZoneReading
from vision.zones.tracker import ZoneObservation

_IMAGE_CACHE_SIZE = 48


def _encode_outline(outline_px: Array | None) -> schema.Outline:
    return None if outline_px is None else outline_px.round().astype(int).tolist()


def _decode_outline(outline: schema.Outline) -> Array | None:
    return np.array(outline, float) if outline else None


def _encode_probability(observation: CardObservation | StackObservation) -> float | None:
    return round(float(observation.probability), 5) if observation.hypotheses else None


def _encode_stacks(stacks: Iterable[StackObservation]) -> tuple[schema.StoredStack, ...]:
    return tuple(
        schema.StoredStack(
            chips=stack.chips,
            sure=bool(stack.sure),
            outline=_encode_outline(stack.outline_px),
            may_hide=bool(stack.may_occlude),
            likely=bool(stack.is_likely),
            on_the_line=bool(stack.is_on_boundary),
            p=_encode_probability(stack),
        )
        for stack in stacks
    )


def _decode_stacks(stacks: Iterable[schema.StoredStack]) -> tuple[StackObservation, ...]:
    return tuple(
        StackObservation(
            stored.chips,
            stored.sure,
            _decode_outline(stored.outline),
            may_occlude=stored.may_hide,
            is_likely=stored.likely,
            is_on_boundary=stored.on_the_line,
            hypotheses=() if stored.p is None else ((stored.chips, stored.p),),
        )
        for stored in stacks
    )


class EventEncoder:
    """Encodes events, and collects the WebP blobs that they refer to by SHA-256."""

    def __init__(self) -> None:
        self._blobs: dict[str, bytes] = {}
        # Keyed by id(image): the same reading is reported again after each occlusion.
        self._image_cache: dict[tuple[int, bool], tuple[Array, str]] = {}
        self._previews: dict[ZoneKey, tuple[object, str | None]] = {}

    def take_blobs(self) -> dict[str, bytes]:
        """Return the blobs encoded since the previous call."""
        blobs, self._blobs = self._blobs, {}
        return blobs

    def encode_image(self, image: Array | None, is_preview: bool = False) -> str | None:
        """Encode `image` as a blob and return its SHA-256."""
        if image is None:
            return None
        if (key := (id(image), is_preview)) not in self._image_cache:
            content = encode_stored_image(image, is_preview)
            self._blobs[digest := compute_sha256(content)] = content
            self._image_cache[key] = image, digest
            if len(self._image_cache) > _IMAGE_CACHE_SIZE:
                del self._image_cache[next(iter(self._image_cache))]
        return self._image_cache[key][1]

    def _encode_preview(self, zone: ZoneKey, reading: ZoneReading) -> str | None:
        """Consecutive readings of `zone` with the same content share the first one's image."""
        if not (reading.objects or reading.unknown_objects):
            if reading.is_unobstructed:
                self._previews.pop(zone, None)
            return None
        content = (
            [(card.card, card.sure) for card in reading.cards],
            [[(s.chips, s.sure) for s in stacks] for stacks in (reading.stacks, reading.tokes)],
            len(reading.unknown_objects),
        )
        previous_content, digest = self._previews.get(zone, (None, None))
        if digest is None or content != previous_content:
            digest = self.encode_image(reading.image, is_preview=True)
            self._previews[zone] = content, digest
        return digest

    def encode_event(self, event: RoundEvent) -> Body:
        return self._to_model(event).model_dump(mode="json", exclude_defaults=True)

    def _to_model(self, event: RoundEvent) -> schema.StoredEvent:
        match event:
            case ZoneObservation():
                return self._encode_observation(event)
            case RoundOpened(number, felt, moving):
                observations = tuple(map(self._encode_observation, felt))
                return schema.StoredOpening(
                    opened=number,
                    felt=observations,
                    moving=moving,
                    blind=event.blind_zones,
                    dealt=event.dealt_zones,
                    deal_seen=event.is_deal_observed,
                )
            case TimerElapsed(time_s):
                return schema.StoredTimer(waited=True, t=time_s)
            case ObservationInterrupted(time_s, zones, since_s, is_brief):
                return schema.StoredInterruption(
                    interrupted=True, t=time_s, zones=zones, since=since_s, brief=is_brief
                )
            case EntryApplied():
                kind, values = self._encode_entry(event.entry)
                return schema.StoredEntry(
                    entered=kind,
                    t=event.time_s,
                    number=event.number,
                    values=values,
                    what=event.subject,
                    old=event.old_value,
                    new=event.new_value,
                    **event.authorization.to_record(),
                )

    def _encode_observation(
        self, observation: ZoneObservation
    ) -> schema.StoredReading | schema.StoredMotion:
        if (reading := observation.reading) is None:
            return schema.StoredMotion(moved=observation.zone, t=observation.time_s)
        return schema.StoredReading(
            seen=observation.zone,
            t=observation.time_s,
            cards=self._encode_cards(reading.cards),
            stacks=_encode_stacks(reading.stacks),
            tokes=_encode_stacks(reading.tokes),
            picture=self._encode_preview(observation.zone, reading),
            face_down=bool(reading.face_down),
            needs_spreading=bool(reading.needs_spreading),
            clear=bool(reading.is_unobstructed),
            accounted=bool(reading.is_fully_explained),
            unknown=tuple(_encode_outline(each.outline_px) for each in reading.unknown_objects),
            stray_cards=self._encode_cards(
                s for s in reading.strays if isinstance(s, CardObservation)
            ),
            stray_stacks=_encode_stacks(
                s for s in reading.strays if isinstance(s, StackObservation)
            ),
        )

    def _encode_cards(self, cards: Iterable[CardObservation]) -> schema.StoredCards:
        return tuple(map(self._encode_card, cards))

    def _encode_card(self, card: CardObservation) -> schema.StoredCard:
        stored = schema.StoredCard(
            card=card.card,
            sure=bool(card.sure),
            outline=_encode_outline(card.outline_px),
            p=_encode_probability(card),
            angle=None if card.angle_rad is None else round(float(card.angle_rad), 2),
        )
        if card.sure:
            return stored
        crop = self.encode_image(card.crop)
        return schema.StoredUncertainCard(**dict(stored), likeliest=card.candidates, crop=crop)

    def _encode_entry(self, entry: Entry) -> tuple[schema.EntryKind, schema.EntryValues]:
        match entry:
            case HandEntered(zone, cards, is_complete):
                stored_cards = self._encode_cards(cards)
                return "hand", schema.StoredHand(zone=zone, cards=stored_cards, whole=is_complete)
            case WagerEntered(zone, amount, is_approved):
                return "wager", schema.StoredWager(zone=zone, amount=amount, approved=is_approved)
            case TokeEntered(zone, amount):
                return "toke", schema.StoredToke(zone=zone, toke=amount)
            case HandKilled(seat, is_dead):
                return "dead", schema.StoredDeadHand(seat=seat, dead=is_dead)
            case RoundVoided(is_void):
                return "void", schema.StoredVoid(void=is_void)
            case PayoutApproved(seat, payout):
                return "sign", schema.StoredApproval(seat=seat, payout=payout)
            case RoundStarted():
                return "begin", schema.NoValues()
            case RoundEnded():
                return "end", schema.NoValues()


class _EventDecoder:
    def __init__(self, offset_s: float, load_image: Callable[[str], Array | None]) -> None:
        self._offset_s, self._load_image = offset_s, load_image

    def decode_event(self, stored: schema.StoredEvent) -> RoundEvent:
        match stored:
            case schema.StoredReading() | schema.StoredMotion():
                return self._decode_observation(stored)
            case schema.StoredOpening():
                observations = tuple(map(self._decode_observation, stored.felt))
                return RoundOpened(
                    stored.opened,
                    observations,
                    stored.moving,
                    stored.blind,
                    stored.dealt,
                    stored.deal_seen,
                )
            case schema.StoredTimer():
                return TimerElapsed(stored.t + self._offset_s)
            case schema.StoredInterruption():
                since_s = None if stored.since is None else stored.since + self._offset_s
                return ObservationInterrupted(
                    stored.t + self._offset_s, stored.zones, since_s, stored.brief
                )
            case schema.StoredEntry():
                return EntryApplied(
                    stored.t + self._offset_s,
                    stored.number,
                    self._decode_entry(stored),
                    Authorization(stored.dealer, stored.supervisor, stored.reason),
                    stored.what,
                    stored.old,
                    stored.new,
                )

    def _decode_image(self, digest: str | None) -> Array | None:
        return self._load_image(digest) if digest else None

    def _decode_observation(
        self, stored: schema.StoredReading | schema.StoredMotion
    ) -> ZoneObservation:
        if isinstance(stored, schema.StoredMotion):
            return ZoneObservation(stored.moved, stored.t + self._offset_s, None)
        reading = ZoneReading(
            cards=tuple(map(self._decode_card, stored.cards)),
            stacks=_decode_stacks(stored.stacks),
            tokes=_decode_stacks(stored.tokes),
            face_down=stored.face_down,
            needs_spreading=stored.needs_spreading,
            is_unobstructed=stored.clear,
            is_fully_explained=stored.accounted,
            image=self._decode_image(stored.picture),
            unknown_objects=tuple(UnknownObject(_decode_outline(each)) for each in stored.unknown),
            strays=(
                *map(self._decode_card, stored.stray_cards),
                *_decode_stacks(stored.stray_stacks),
            ),
        )
        return ZoneObservation(stored.seen, stored.t + self._offset_s, reading)

    def _decode_card(self, stored: schema.StoredCard) -> CardObservation:
        card = CardObservation(
            stored.card,
            stored.sure,
            outline_px=_decode_outline(stored.outline),
            hypotheses=() if stored.p is None else ((stored.card, stored.p),),
            angle_rad=stored.angle,
        )
        if isinstance(stored, schema.StoredUncertainCard):
            return replace(card, candidates=stored.likeliest, crop=self._decode_image(stored.crop))
        return card

    def _decode_entry(self, stored: schema.StoredEntry) -> Entry:
        match values := stored.values:
            case schema.StoredHand():
                cards = tuple(map(self._decode_card, values.cards))
                return HandEntered(values.zone, cards, values.whole)
            case schema.StoredWager():
                return WagerEntered(values.zone, values.amount, values.approved)
            case schema.StoredToke():
                return TokeEntered(values.zone, values.toke)
            case schema.StoredDeadHand():
                return HandKilled(values.seat, values.dead)
            case schema.StoredVoid():
                return RoundVoided(values.void)
            case schema.StoredApproval():
                return PayoutApproved(values.seat, values.payout)
            case schema.NoValues():
                return RoundStarted() if stored.entered == "begin" else RoundEnded()


def decode_image(content: bytes) -> Array | None:
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) if content else None


def decode_event(
    body: Body, offset_s: float, load_image: Callable[[str], Array | None]
) -> RoundEvent:
    """Decode `body`. `offset_s` is added to its time; `load_image` takes a blob's SHA-256."""
    return _EventDecoder(offset_s, load_image).decode_event(
        schema.EVENT_ADAPTER.validate_python(body)
    )
