"""Colourless chip textures, in which each texel holds a colour slot and a shade.

A pattern is the face, FACE_PX square, followed by the unrolled edge. Scenes assign the colours.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np

from training.chips.sampling import Sampler
from vision.geometry import Array

FACE_PX = 128
EDGE_ROWS, EDGE_COLUMNS = 16, 512
PATTERN_TEXELS = FACE_PX**2 + EDGE_ROWS * EDGE_COLUMNS
SLOT_BITS = 3
UNIT_SHADE = 24
_CENTRE = FACE_PX // 2
_Y, _X = (np.mgrid[:FACE_PX, :FACE_PX].astype(np.float32) + 0.5) / _CENTRE - 1
_RADIUS, _TURNS = np.hypot(_X, _Y), np.arctan2(_Y, _X) / math.tau % 1
_EDGE_Y, _EDGE_TURNS = np.meshgrid(
    (np.arange(EDGE_ROWS) + 0.5) / EDGE_ROWS * 2 - 1,
    (np.arange(EDGE_COLUMNS) + 0.5) / EDGE_COLUMNS,
    indexing="ij",
)
_VALUES = "1", "5", "10", "25", "50", "100", "500", "1000", "$1", "$5", "$25", "$100", "20", "5K"
_WORDS = "CASINO", "POKER CLUB", "LAS VEGAS", "ROYAL", "GRAND HOTEL", "NO CASH VALUE", "TOURNAMENT"
_BUTTON_TEXTS = (
    "DEALER", "BIG BLIND", "SMALL BLIND", "ALL IN", "ON", "OFF", "D", "KILL", "MISSED BLIND",
    "RESERVED", "BUY", "LITTLE BLIND", "BANKER", "PLAYER",
)  # fmt: skip


class Slot(IntEnum):
    BODY = 0
    SPOT_1 = 1
    SPOT_2 = 2
    SPOT_3 = 3
    INLAY = 4
    INK = 5
    ACCENT = 6
    BODY_TONE = 7  # a lighter or darker tone of the body


class PatternKind(IntEnum):
    CHIP = 0
    BUTTON = 1
    COIN = 2
    PLAIN = 3


@dataclass(frozen=True, eq=False)
class Pattern:
    texels: Array
    spot_colour_count: int


def draw_text(
    image: Array, text: str, centre: tuple[float, float], width: float, colour: Array | int,
    sampler: Sampler,
) -> None:  # fmt: skip
    """Write `text` into `image` without antialiasing, `width` pixels wide."""
    font, thickness = sampler.choice([0, 2, 3, 4]), sampler.choice([1, 2, 3])
    (text_width, text_height), _ = cv2.getTextSize(text, font, 1, thickness)
    mask = np.zeros((text_height + 10, text_width + 4), np.uint8)
    cv2.putText(mask, text, (2, text_height + 4), font, 1, (255,), thickness)
    scale = width / mask.shape[1]
    left, top = centre[0] - width / 2, centre[1] - scale * mask.shape[0] / 2
    matrix = np.array([[scale, 0, left], [0, scale, top]])
    image[cv2.warpAffine(mask, matrix, image.shape[1::-1]) > 90] = colour


def _compute_noise(sampler: Sampler, shape: tuple[int, ...], rows: int, columns: int) -> Array:
    coarse = np.random.default_rng(sampler.getrandbits(32)).standard_normal((rows, columns))
    return cv2.resize(coarse.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def _draw_circular_text(face: Array, radius: float, slot: int, sampler: Sampler) -> None:
    strip, repeats = np.zeros((14, 130), np.uint8), sampler.choice([2, 2, 3, 4])
    draw_text(strip, sampler.choice(_WORDS), (65, 7), sampler.uniform(70, 125), 1, sampler)
    rows = ((radius - _RADIUS) / sampler.uniform(0.11, 0.2) * 14).astype(int)
    columns = (_TURNS * repeats % 1 * 129).astype(int)
    face[(rows >= 0) & (rows < 14) & (strip[rows.clip(0, 13), columns] > 0)] = slot


def _draw_edge_spots(face: Array, edge: Array, sampler: Sampler) -> tuple[int, int]:
    """Returns the number of repeats and the number of spot colours."""
    repeats = sampler.choice([2, 3, 3, 4, 4, 4, 6, 6, 6, 6, 8, 8, 8, 12, 16])
    if sampler.flip(0.07):
        return repeats, 0
    stripes = sampler.choice(
        [[1]] * 7 + [[1, 2], [1, 2], [1, 2, 1], [1, 2, 1], [2, 1, 2], [1, 0, 1], [1, 0, 2],
                     [1, 2, 3], [1, 0, 1, 0, 1], [1, 0, 2, 0, 1]]
    )  # fmt: skip
    if repeats > 8:
        stripes = [1]
    coverage = min(0.55, sampler.uniform(0.16, 0.48) * (1.3 if 0 in stripes else 1))
    widths = np.cumsum([sampler.uniform(0.6, 1.6) for _ in stripes])
    depth, taper = sampler.uniform(0.1, 0.32), sampler.choice([0, 0, 0, 0.2, -0.2, 0.5, 1])
    height = 1.0 if sampler.flip(0.85) else sampler.uniform(0.45, 0.8)
    slant = sampler.uniform(-0.6, 0.6) if sampler.flip(0.12) else 0
    is_alternating = max(stripes) == 1 and repeats % 2 == 0 and sampler.flip(0.15)

    def fill_stripes(image: Array, turns: Array, scale: Array, shift: Array, mask: Array) -> None:
        position = ((turns * repeats % 1 - 0.5) / coverage + shift) / scale.clip(0.01) + 0.5
        slots = np.array([0, *stripes, 0])[np.searchsorted([0, *widths / widths[-1]], position)]
        if is_alternating:
            slots = slots * (1 + (turns * repeats).astype(int) % 2)
        image[mask] = slots[mask]

    inwards = (1 - _RADIUS) / depth
    fill_stripes(face, _TURNS, 1 - taper * inwards, 0 * inwards, inwards < 1)
    edge_shift = slant * (np.abs(_EDGE_Y) if sampler.flip(0.5) else _EDGE_Y)
    fill_stripes(edge, _EDGE_TURNS, np.ones(1), edge_shift, np.abs(_EDGE_Y) < height)
    spot_colour_count = 2 if is_alternating else max(stripes)
    if sampler.flip(0.25):  # small marks between the spots
        half_width = sampler.uniform(0.02, 0.07)
        edge[np.abs((_EDGE_TURNS * repeats + 0.5) % 1 - 0.5) < half_width] = spot_colour_count
        is_mark = np.abs((_TURNS * repeats + 0.5) % 1 - 0.5) < half_width
        face[is_mark & (inwards < 0.7)] = spot_colour_count
    return repeats, spot_colour_count


def _draw_rim(face: Array, shade: Array, repeats: int, sampler: Sampler) -> None:
    """Dice pips, suits or mould marks between the spots, and printed ornaments."""
    if sampler.flip(0.6):
        slot = sampler.choice([Slot.SPOT_1, Slot.SPOT_1, Slot.BODY_TONE, Slot.ACCENT])
        distance, is_dice = sampler.uniform(0.78, 0.88) * _CENTRE, sampler.flip(0.6)
        for repeat in range(repeats):
            angle = math.tau * repeat / repeats
            centre = _CENTRE + distance * np.array([math.cos(angle), math.sin(angle)])
            for _ in range(repeat % 6 + 1 if is_dice else 3):
                x, y = centre + np.array([sampler.choice([-1, 0, 1]) for _ in "xy"]) * (2 + is_dice)
                cv2.circle(face, (round(x), round(y)), 1 if is_dice else 3, (int(slot),), -1)
    if sampler.flip(0.35):
        ripple = np.sin(_TURNS * math.tau * sampler.randint(8, 40)) * np.sin(_RADIUS * 40)
        shade *= 1 - sampler.uniform(0.1, 0.35) * ((ripple > 0.4) & (np.abs(_RADIUS - 0.8) < 0.13))
    if sampler.flip(0.2):
        zigzag = np.abs(_TURNS * repeats * sampler.randint(1, 6) % 1 - 0.5) * sampler.uniform(
            0, 0.4
        )
        is_band = np.abs(_RADIUS - sampler.uniform(0.68, 0.85) - zigzag) < sampler.uniform(
            0.01, 0.07
        )
        face[is_band] = sampler.choice([Slot.SPOT_1, Slot.BODY_TONE, Slot.INK, Slot.INLAY])


def _draw_centre(face: Array, shade: Array, repeats: int, sampler: Sampler) -> None:
    radius = sampler.uniform(0.45, 0.76)
    slot = sampler.draw_weighted([Slot.BODY, Slot.INLAY, Slot.BODY_TONE, Slot.INK], [34, 50, 9, 7])
    lobes = sampler.choice([0] * 7 + [0.04]) * np.cos(_TURNS * math.tau * sampler.randint(6, 16))
    face[radius + lobes > _RADIUS] = slot
    shade *= 1 - sampler.uniform(0, 0.45) * (np.abs(_RADIUS - radius) < 0.014)
    for _ in range(sampler.choice([0, 1, 1, 2])):
        dashes = _TURNS * repeats * sampler.randint(1, 3) % 1 < sampler.choice([0.4, 0.6, 1, 1])
        offset = np.abs(_RADIUS - radius - sampler.uniform(-0.1, 0.08))
        face[dashes & (offset < sampler.uniform(0.01, 0.035))] = sampler.choice([0, 1, 1, 1, 5, 6])
    if slot == Slot.BODY and sampler.flip(0.55):
        return
    inks = [ink for ink in (Slot.INK, Slot.INK, Slot.BODY, Slot.ACCENT, Slot.INLAY) if ink != slot]
    if sampler.flip(0.45):
        extent = radius * sampler.uniform(0.4, 1)
        for _ in range(sampler.randint(1, 3)):
            cells = sampler.choice([6, 10, 18, 30])
            noise = _compute_noise(sampler, face.shape, cells, cells)
            face[noise * 0.4 + 0.6 > _RADIUS / extent + 0.4 * (noise < -0.3)] = sampler.choice(inks)
    if sampler.flip(0.6):
        _draw_circular_text(face, radius - sampler.uniform(0, 0.08), sampler.choice(inks), sampler)
    if sampler.flip(0.8):
        text = sampler.choice(_VALUES)
        width = radius * FACE_PX * min(0.8, sampler.uniform(0.14, 0.32) * len(text))
        centre = _CENTRE, _CENTRE + sampler.choice([0, 0, 20]) * radius
        draw_text(face, text, centre, width, sampler.choice(inks), sampler)


def _draw_edge_print(edge: Array, sampler: Sampler) -> None:
    if sampler.flip(0.16):
        count, text = sampler.choice([3, 4, 6, 8]), sampler.choice(_VALUES + _WORDS[:1])
        slot = sampler.choice([Slot.SPOT_1, Slot.SPOT_1, Slot.INK, Slot.INLAY])
        for index in range(count):
            draw_text(edge, text, (EDGE_COLUMNS * index / count, 8), 9 * len(text), slot, sampler)
    if sampler.flip(0.05):  # a moulding seam or a printed line
        edge[np.abs(_EDGE_Y) < 0.13] = Slot.BODY_TONE


def _draw_dice_chip(face: Array, edge: Array, shade: Array, sampler: Sampler) -> None:
    """The common moulded chip: six or eight blocks, pips between them and a dashed ring."""
    repeats, half_width = sampler.choice([6, 6, 6, 8]), sampler.uniform(0.13, 0.22)
    phase = np.abs(_TURNS * repeats % 1 - 0.5)
    face[(phase * _RADIUS < half_width) & (sampler.uniform(0.72, 0.82) < _RADIUS)] = Slot.SPOT_1
    edge[np.abs(_EDGE_TURNS * repeats % 1 - 0.5) < half_width] = Slot.SPOT_1
    _draw_rim(face, shade, repeats, sampler)
    ring = np.abs(_RADIUS - sampler.uniform(0.58, 0.68))
    shade *= 1 - sampler.uniform(0, 0.4) * (ring < 0.03)
    if sampler.flip(0.8):
        face[(ring < 0.02) & (np.abs(phase * 2 % 1 - 0.5) > 0.22)] = Slot.SPOT_1


def _draw_button(face: Array, shade: Array, sampler: Sampler) -> None:
    lines = sampler.choice(_BUTTON_TEXTS).split()
    for index, line in enumerate(lines):
        y = _CENTRE + 30 * (index - (len(lines) - 1) / 2)
        width = min(sampler.uniform(80, 112), 50 * len(line), 130 * len(line) / len(lines) / 3.5)
        draw_text(face, line, (_CENTRE, y), width, Slot.INK, sampler)
    if sampler.flip(0.4):
        face[np.abs(_RADIUS - sampler.uniform(0.85, 0.95)) < 0.015] = Slot.INK
    shade *= 1 - sampler.uniform(0, 0.2) * (np.abs(_RADIUS - 0.9) < 0.02)


def create_pattern(kind: PatternKind, seed: int) -> Pattern:
    sampler = Sampler(seed)
    face = np.zeros((FACE_PX, FACE_PX), np.uint8)
    edge = np.zeros((EDGE_ROWS, EDGE_COLUMNS), np.uint8)
    wear = sampler.choice([0, 0.01, 0.03, 0.06])
    face_shade = 1 + wear * _compute_noise(sampler, face.shape, 20, 20)
    edge_shade = 1 + wear * _compute_noise(sampler, edge.shape, 3, 60)
    spot_colour_count = 0
    if kind == PatternKind.CHIP and sampler.flip(0.14):
        _draw_dice_chip(face, edge, face_shade, sampler)
        spot_colour_count = 1
    elif kind == PatternKind.CHIP:
        repeats, spot_colour_count = _draw_edge_spots(face, edge, sampler)
        _draw_rim(face, face_shade, repeats, sampler)
        _draw_centre(face, face_shade, repeats, sampler)
        if spot_colour_count:
            _draw_edge_print(edge, sampler)
        elif sampler.flip(0.5):  # the ribs of an interlocking chip
            face_shade *= 1 - 0.3 * ((_TURNS * 48 % 1 < 0.4) & (_RADIUS > 0.8))
    elif kind == PatternKind.BUTTON:
        _draw_button(face, face_shade, sampler)
    elif kind == PatternKind.COIN:
        _draw_circular_text(face, 0.9, Slot.BODY_TONE, sampler)
        face_shade *= 1 + 0.25 * _compute_noise(sampler, face.shape, 16, 16) * (_RADIUS < 0.65)
        face_shade *= 1 - 0.4 * (np.abs(_RADIUS - 0.92) < 0.02)
    elif sampler.flip(0.6):  # a drink or a lid, and a label
        face[sampler.uniform(0.6, 0.95) > _RADIUS] = sampler.choice([Slot.INK, Slot.ACCENT])
        edge[_compute_noise(sampler, edge.shape, 4, 20) > sampler.uniform(0, 2)] = Slot.ACCENT
    slots = np.concatenate([face.ravel(), edge.ravel()])
    shades = np.concatenate([face_shade.ravel(), edge_shade.ravel()]) * UNIT_SHADE
    texels = slots | shades.round().clip(0, 31).astype(np.uint8) << SLOT_BITS
    return Pattern(texels, spot_colour_count)
