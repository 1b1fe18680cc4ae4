"""Reads a zone that holds a hand."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import cv2
import numpy as np

from models.tensor_layouts import JOKER
from vision.cards.assembly import CONFIDENT_PROBABILITY, CardReading
from vision.cards.deck_adaptation import load_deck_settings
from vision.cards.hidden_cards import has_index_gap, has_protruding_card
from vision.cards.ranks import CLASS_NAMES
from vision.detector import Detection
from vision.foreground import (
    compute_card_stock_mask,
    compute_change_mask,
    compute_white_mask,
    iterate_blobs,
    remove_thin_lines,
    subtract_outlines,
)
from vision.geometry import (
    Array,
    compute_jacobian,
    rectangle_corners,
    signed_distance,
    transform_points,
)
from vision.image_reader import read_cards
from vision.profile.schema import Profile, Zone
from vision.readings import CardObservation, UnknownObject, ZoneReading
from vision.zones.assignment import ZoneRole
from vision.zones.base_reader import (
    CONFIDENT_BACK_SCORE,
    FINGER_WIDTH_MM,
    MIN_VISIBLE_WIDTH_MM,
    ZoneImage,
    ZoneReader,
    compute_back_outline,
)

# Minimum card index height: upsampling a smaller one cannot restore a club's notches.
_MIN_CONFIDENT_INDEX_CAMERA_PX = 15
_MAX_SMALL_INDEX_PROBABILITY = 0.9
_HYPOTHESIS_COUNT = 5
# Below this, the most probable card is a guess.
_MIN_LEGIBLE_PROBABILITY = 1 / 3
_MIN_MIRROR_LOG_ODDS = 4.0
# The error of a card's outline, on white stock and where blur and shadow also count.
_STOCK_TOLERANCE_MM = 4
_OUTLINE_TOLERANCE_MM = 8
# Face-down cards are dealt squared to within this; a spread shows an index of each card.
_MAX_PACKET_EXCESS_MM = 16
# A back's standard deviation as a fraction of its brightness. A cut card is plain.
_MIN_PATTERN_CONTRAST = 0.06


class _Shape(Enum):
    PACKET = auto()  # face-down cards
    SPREAD = auto()  # face-up cards, of which none could be read
    OTHER = auto()


class CardZoneReader(ZoneReader):
    min_sure_probability = CONFIDENT_PROBABILITY
    # The result waits for the cards, and a second frame of a sure index adds no evidence.
    min_read_count = 1

    def __init__(self, profile: Profile, zone: Zone) -> None:
        super().__init__(profile, zone)
        self._deck = load_deck_settings(profile.deck)
        size_px = np.multiply(self._sizes.card_mm, self.transform.px_per_mm)
        self._card_size_px = size_px if self.transform.pinhole else None
        to_camera = compute_jacobian(self.transform.to_frame, self.transform.outline_px.mean(0))
        camera_px_per_px = np.linalg.norm(to_camera, -2)
        self._min_confident_index_px = _MIN_CONFIDENT_INDEX_CAMERA_PX / camera_px_per_px
        # The zone when it last had no cards, if an unknown object lay in it then.
        self._image_before_deal: Array | None = None

    def _read_image(self, zone_image: ZoneImage) -> ZoneReading:
        if self._is_hidden_by_arm(zone_image):
            return ZoneReading(is_unobstructed=False)
        pyramid, image = zone_image.pyramid, zone_image.pyramid.get_level(0)
        detections, backs = self._detect_objects(zone_image)
        all_cards, covered = read_cards(pyramid, detections, self._card_size_px, self._deck)
        all_cards.sort(key=lambda card: card.card or "")
        outlines = [card.outline for card in all_cards]
        roles = self._assigner.assign_cards(outlines)
        cards, strays = (
            [card for card, role in zip(all_cards, roles, strict=True) if role == selected]
            for selected in (ZoneRole.MEMBER, ZoneRole.STRAY)
        )
        face_down = any(self._is_in_hand(back, cards, outlines) for back in backs)
        needs_spreading = bool(cards) and any(
            self._contains_point(corner.centre_px) for corner in covered
        )
        known_outlines = [*outlines, *map(compute_back_outline, backs)]
        unknown_objects, has_arm = self._classify_obstructions(
            zone_image, known_outlines, _OUTLINE_TOLERANCE_MM
        )
        shapes = [self._classify_object(each, image) for each in unknown_objects]
        face_down |= _Shape.PACKET in shapes
        unknown_objects = tuple(
            each
            for each, shape in zip(unknown_objects, shapes, strict=True)
            if shape != _Shape.PACKET
        )
        if not (cards or face_down or has_arm):
            self._image_before_deal = zone_image.coarse_image if unknown_objects else None
        is_doubtful = has_arm or face_down or needs_spreading or strays
        return ZoneReading(
            cards=tuple(self._build_observation(card, image) for card in cards),
            face_down=face_down and not has_arm,
            needs_spreading=needs_spreading,
            is_unobstructed=not has_arm,
            is_fully_explained=not is_doubtful and self._is_explained(zone_image, cards, outlines),
            unknown_objects=unknown_objects,
            strays=tuple(self._build_observation(card, image) for card in strays),
            is_mirrored=sum(card.mirror_log_odds for card in cards) > _MIN_MIRROR_LOG_ODDS,
            has_unread_cards=bool(cards or _Shape.SPREAD in shapes)
            and all(card.probabilities.max() < _MIN_LEGIBLE_PROBABILITY for card in cards),
        )

    def _is_in_hand(
        self, back: Detection, cards: Sequence[CardReading], face_outlines: Sequence[Array]
    ) -> bool:
        """Whether the face-down card `back` is in the zone, or on its spread."""
        # A court card's artwork can be detected as a back.
        if back.score < CONFIDENT_BACK_SCORE and any(
            signed_distance(outline, back.centre_px) > 0 for outline in face_outlines
        ):
            return False
        half_width_px = back.size_px * self._sizes.card_mm[0] / self._sizes.card_mm[1] / 2
        return self._contains_point(back.centre_px) or any(
            signed_distance(card.outline, back.centre_px) > -half_width_px for card in cards
        )

    def _is_explained(
        self, zone_image: ZoneImage, cards: Sequence[CardReading], face_outlines: Sequence[Array]
    ) -> bool:
        """Whether the hand can have no other card than `cards`, face up or face down."""
        if not (cards and self.transform.pinhole):
            return False
        # The spread is followed past the zone's outline, to whatever touches it.
        per_mm = self.transform.px_per_mm * self._coarse_scale
        # A back can have the felt's hue, but no shadow is brighter than the background.
        foreground = zone_image.foreground_mask
        if self._coarse_background is not None:
            brighter = cv2.max(zone_image.coarse_image, self._coarse_background)
            foreground = foreground | compute_change_mask(brighter, self._coarse_background)
        if self._image_before_deal is not None:
            # What lay there before the deal, such as a cut card, is no card of this hand.
            is_new = compute_change_mask(zone_image.coarse_image, self._image_before_deal)
            foreground = foreground & is_new
        solid = remove_thin_lines(foreground, MIN_VISIBLE_WIDTH_MM * per_mm)
        coarse_outlines = [card.outline * self._coarse_scale for card in cards]
        mask = foreground & self._zone_mask
        for blob in iterate_blobs(solid, solid - subtract_outlines(solid, coarse_outlines, 0)):
            mask |= blob
        stock_mask = compute_card_stock_mask(zone_image.coarse_image, mask)
        return not (
            self._measure_unexplained_mm2(
                stock_mask, face_outlines, _STOCK_TOLERANCE_MM, MIN_VISIBLE_WIDTH_MM
            )
            or self._measure_unexplained_mm2(
                mask, face_outlines, _STOCK_TOLERANCE_MM, MIN_VISIBLE_WIDTH_MM + 2
            )
            or has_index_gap(cards)
            or has_protruding_card(zone_image.pyramid.get_level(0), cards, self.transform.px_per_mm)
        )

    def _is_hidden_by_arm(self, zone_image: ZoneImage) -> bool:
        """Whether an arm is in the zone and no face-up card shows, so the detector need not run."""
        per_mm = self.transform.px_per_mm * self._coarse_scale
        mask = remove_thin_lines(zone_image.foreground_mask, FINGER_WIDTH_MM * per_mm)
        stock_mask = compute_white_mask(zone_image.coarse_image) & mask & self._zone_mask
        if self._measure_unexplained_mm2(stock_mask, [], 0, MIN_VISIBLE_WIDTH_MM):
            return False
        return self._classify_obstructions(replace(zone_image, change_mask=None), [], 0)[1]

    def _classify_object(self, unknown: UnknownObject, image: Array) -> _Shape:
        """Recognise by its size and surface what the detector missed. This needs a pose."""
        if self.transform.pinhole is None or unknown.outline_px is None:
            return _Shape.OTHER
        corners = self.transform.from_camera_px(unknown.outline_px).astype(np.float32)
        sides_mm = np.sort(cv2.minAreaRect(corners)[1]) / self.transform.px_per_mm
        mask = np.zeros(image.shape[:2], np.uint8)
        cv2.fillPoly(mask, [(0.8 * corners + 0.2 * corners.mean(0)).astype(np.int32)], (1,))
        excess_mm = sides_mm - self._sizes.card_mm
        if excess_mm.min() < -_OUTLINE_TOLERANCE_MM:
            return _Shape.OTHER
        if excess_mm.max() > _MAX_PACKET_EXCESS_MM:
            is_white = cv2.mean(compute_white_mask(image), mask)[0] > 0.5
            return _Shape.SPREAD if is_white else _Shape.OTHER
        mean, deviation = cv2.meanStdDev(image, mask=mask)
        is_patterned = deviation.max() > _MIN_PATTERN_CONTRAST * mean.max()
        return _Shape.PACKET if is_patterned else _Shape.OTHER

    def _build_observation(self, card: CardReading, image: Array) -> CardObservation:
        frame = card.index_frame
        to_image = frame @ np.array([[1 / 48, 0, -0.75], [0, 1 / 48, -0.85], [0, 0, 1]])
        crop = cv2.warpAffine(
            image, to_image[:2], (72, 84), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        )
        outline = self.transform.to_camera_px(transform_points(frame, rectangle_corners(0.6, 1.15)))
        probabilities, sure = card.probabilities, bool(card.is_confident)
        if not card.has_legible_pips and card.height_px < self._min_confident_index_px:
            scale = min(1, _MAX_SMALL_INDEX_PROBABILITY / probabilities.max())
            probabilities, sure = probabilities * scale, False
        hypotheses = tuple(
            (
                None if CLASS_NAMES[index] == JOKER else CLASS_NAMES[index],
                probabilities[index].item(),
            )
            for index in np.argsort(-probabilities)[:_HYPOTHESIS_COUNT]
        )
        position_mm, angle_rad = None, None
        if self.transform.pinhole:
            corners_mm = self._assigner.to_profile_units(card.outline)
            x, y = corners_mm[1] - corners_mm[0]
            position_mm, angle_rad = corners_mm.mean(0), math.atan2(y, x) % math.pi
        return CardObservation(
            card.card, sure, card.candidates, outline, crop, hypotheses, position_mm, angle_rad
        )
