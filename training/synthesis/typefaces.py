"""Rank lettering. Card typefaces are not office fonts, so most are drawn here stroke by stroke."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from simulator.rendering.cards import JOKER
from simulator.rendering.raster import crop_to_content, draw_polyline, resize_image, sample_arc
from training.synthesis import assets
from vision.geometry import Array

_HEIGHT_PX = 72


def choose_one[T](rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def _join_path(*parts: Array | tuple[float, float]) -> Array:
    return np.vstack(parts)


class _Strokes:
    """Centre lines of each rank in a unit box, with random variation within one typeface."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.power = rng.uniform(2, 3.6)
        self.serif = rng.uniform(0.12, 0.26) if rng.random() < 0.72 else 0.0

    def draw_uniform(self, low: float, high: float) -> float:
        return self.rng.uniform(low, high)

    def make_arc(
        self, x: float, y: float, rx: float, ry: float, start: float = 0, end: float = 360
    ) -> Array:
        return sample_arc(x, y, rx, ry, start, end, self.power)

    def make_serifs(self, *points: tuple[float, float]) -> list[Array]:
        return [_join_path((x - self.serif, y), (x + self.serif, y)) for x, y in points]

    def trace_two(self) -> list[Array]:
        r = self.draw_uniform(0.2, 0.3)
        spine = choose_one(
            self.rng,
            [
                _join_path((0, 1)),
                _join_path((0.2, self.draw_uniform(0.62, 0.72)), (0.03, 0.82), (0, 1)),
            ],
        )
        head = self.make_arc(
            0.5, r, 0.48, r, self.draw_uniform(150, 195), self.draw_uniform(375, 405)
        )
        return [_join_path(head, spine, (1, 1), (1, 1 - self.serif))]

    def trace_three(self) -> list[Array]:
        r = self.draw_uniform(0.27, 0.34)
        belly = self.make_arc(0.5, 1 - r, 0.5, r, -100, self.draw_uniform(140, 180))
        if self.rng.random() < 0.7:
            return [
                _join_path(
                    (0.04, self.serif * 0.9),
                    (0.04, 0),
                    (0.95, 0),
                    (self.draw_uniform(0.3, 0.45), 1.02 - 2 * r),
                    belly,
                )
            ]
        return [
            _join_path(
                self.make_arc(0.5, 0.5 - r, 0.45, 0.5 - r, self.draw_uniform(180, 210), 455), belly
            )
        ]

    def trace_four(self) -> list[Array]:
        stem, bar = self.draw_uniform(0.66, 0.8), self.draw_uniform(0.62, 0.76)
        apex = stem if self.rng.random() < 0.9 else 0.3
        return [
            _join_path((stem, 0), (stem, 1)),
            _join_path((apex, 0), (0, bar), (1, bar)),
            *self.make_serifs((stem, 1)),
        ]

    def trace_five(self) -> list[Array]:
        r = self.draw_uniform(0.3, 0.36)
        belly = self.make_arc(
            0.5, 1 - r, 0.5, r, self.draw_uniform(-155, -135), self.draw_uniform(140, 175)
        )
        return [
            _join_path(
                (0.92, self.draw_uniform(0, 0.5) * self.serif),
                (0.92, 0),
                (self.draw_uniform(0.05, 0.2), 0),
                belly,
            )
        ]

    def trace_six(self) -> list[Array]:
        r = self.draw_uniform(0.28, 0.35)
        hook = self.make_arc(0.5, 0.3, 0.5, 0.3, 180, self.draw_uniform(300, 345))
        sweep = sample_arc(0.78, 0.62, 0.78, 0.62, 180, self.draw_uniform(255, 275))
        return [
            self.make_arc(0.5, 1 - r, 0.5, r),
            _join_path((0, 1 - r), choose_one(self.rng, [hook, hook, sweep])),
        ]

    def trace_nine(self) -> list[Array]:
        return [1 - path for path in self.trace_six()]

    def trace_seven(self) -> list[Array]:
        foot, bend = self.draw_uniform(0.25, 0.48), self.draw_uniform(0, 0.14)
        t = np.linspace(0, 1, 9)
        leg = np.column_stack([1 + (foot - 1) * t - bend * np.sin(np.pi * t), t])
        return [
            _join_path((0, self.serif), (0, 0), leg),
            *(self.make_serifs((foot, 1)) if self.rng.random() < 0.2 else []),
        ]

    def trace_eight(self) -> list[Array]:
        waist = self.draw_uniform(0.42, 0.5)
        return [
            self.make_arc(0.5, waist / 2, self.draw_uniform(0.4, 0.48), waist / 2),
            self.make_arc(0.5, (1 + waist) / 2, 0.5, (1 - waist) / 2),
        ]

    def trace_ten(self) -> list[Array]:
        left = self.draw_uniform(0.34, 0.48)
        one = [_join_path((0, 0), (0, 1))]
        if self.rng.random() < 0.4:
            one.append(_join_path((0, 0), (-0.16, self.draw_uniform(0, 0.2))))
        if self.rng.random() < 0.25:
            one.append(_join_path((-0.13, 1), (0.13, 1)))
        return [*one, self.make_arc((1 + left) / 2, 0.5, (1 - left) / 2, 0.5)]

    def trace_jack(self) -> list[Array]:
        stem, r = self.draw_uniform(0.7, 0.85), self.draw_uniform(0.18, 0.3)
        hook = self.make_arc(stem / 2, 1 - r, stem / 2, r, 0, self.draw_uniform(150, 200))
        bar = (
            [_join_path((stem, 0), (0.2, 0))]
            if self.rng.random() < 0.15
            else self.make_serifs((stem, 0))
        )
        return [_join_path((stem, 0), hook), *bar]

    def trace_queen(self) -> list[Array]:
        depth, y = self.draw_uniform(0.86, 0.98), self.draw_uniform(0.62, 0.76)
        tails = [
            _join_path((self.draw_uniform(0.35, 0.55), y), (self.draw_uniform(0.9, 1.1), 1)),
            _join_path(
                (self.draw_uniform(-0.15, 0.1), y + 0.04),
                (0.3, y - 0.02),
                (0.55, y + 0.08),
                (0.8, 0.98),
                (1.1, 0.98),
            ),
            _join_path(
                (0.15, y + 0.1), (0.4, y), (0.6, y + 0.1), (0.7, 1.02), (0.9, 1.05), (1.02, 0.95)
            ),
            _join_path((0.45, depth), (0.7, depth + 0.12), (1.05, depth + 0.12)),
        ]
        return [self.make_arc(0.47, depth / 2, 0.47, depth / 2), choose_one(self.rng, tails)]

    def trace_king(self) -> list[Array]:
        joint, fork = self.draw_uniform(0.5, 0.68), self.draw_uniform(0.05, 0.35)
        return [
            _join_path((0.1, 0), (0.1, 1)),
            _join_path((0.85, 0), (0.1, joint)),
            _join_path((0.1 + 0.75 * fork, joint * (1 - fork)), (0.9, 1)),
            *self.make_serifs((0.1, 0), (0.1, 1), (0.82, 0), (0.88, 1)),
        ]

    def trace_ace(self) -> list[Array]:
        bar, crown = self.draw_uniform(0.6, 0.76), self.draw_uniform(0, 0.06)
        return [
            _join_path((0, 1), (0.5 - crown, 0), (0.5 + crown, 0), (1, 1)),
            _join_path((0.5 - bar / 2, bar), (0.5 + bar / 2, bar)),
            *self.make_serifs((0.03, 1), (0.97, 1)),
        ]

    def trace_one(self) -> list[Array]:
        flag = _join_path((0.5, 0), (0.5 - self.draw_uniform(0, 0.3), self.draw_uniform(0, 0.2)))
        return [_join_path((0.5, 0), (0.5, 1)), flag, *self.make_serifs((0.5, 1))]

    def _trace_bowl(self, top: float, bottom: float, right: float) -> Array:
        bowl = self.make_arc(0.5, (top + bottom) / 2, right - 0.5, (bottom - top) / 2, -90, 90)
        return _join_path((0.15, top), bowl, (0.15, bottom))

    def _trace_stem(self, x: float = 0.15) -> list[Array]:
        return [_join_path((x, 0), (x, 1)), *self.make_serifs((x, 0), (x, 1))]

    def trace_b(self) -> list[Array]:
        waist = self.draw_uniform(0.43, 0.5)
        return [
            *self._trace_stem(),
            self._trace_bowl(0, waist, 0.92),
            self._trace_bowl(waist, 1, 1),
        ]

    def trace_d(self) -> list[Array]:
        return [*self._trace_stem(), self._trace_bowl(0, 1, 1)]

    def trace_h(self) -> list[Array]:
        return [*self._trace_stem(), *self._trace_stem(0.9), _join_path((0.15, 0.48), (0.9, 0.48))]

    def trace_r(self) -> list[Array]:
        waist, knee = self.draw_uniform(0.45, 0.55), self.draw_uniform(0.65, 0.85)
        leg = _join_path((0.5, waist), (knee, waist + 0.15), (0.9, 1), (0.9 + self.serif, 1))
        return [*self._trace_stem(), self._trace_bowl(0, waist, 0.92), leg]

    def trace_v(self) -> list[Array]:
        return [_join_path((0, 0), (0.5, 1), (1, 0)), *self.make_serifs((0.03, 0), (0.97, 0))]


_TRACERS = {
    "1": _Strokes.trace_one, "2": _Strokes.trace_two, "3": _Strokes.trace_three,
    "4": _Strokes.trace_four, "5": _Strokes.trace_five, "6": _Strokes.trace_six,
    "7": _Strokes.trace_seven, "8": _Strokes.trace_eight, "9": _Strokes.trace_nine,
    "10": _Strokes.trace_ten, "J": _Strokes.trace_jack, "Q": _Strokes.trace_queen,
    "K": _Strokes.trace_king, "A": _Strokes.trace_ace, "B": _Strokes.trace_b,
    "D": _Strokes.trace_d, "H": _Strokes.trace_h, "R": _Strokes.trace_r, "V": _Strokes.trace_v,
}  # fmt: skip


def _drawn_typeface(rng: np.random.Generator) -> Callable[[str], Array]:
    strokes = _Strokes(rng)
    thick = rng.uniform(6, 15)
    pen = cv2.getStructuringElement(
        choose_one(rng, [cv2.MORPH_ELLIPSE, cv2.MORPH_RECT]),
        (round(thick), round(thick * rng.uniform(0.45, 1))),
    )

    def draw_glyph(glyph: str) -> Array:
        sheet = np.zeros((_HEIGHT_PX + 40, 120), np.uint8)
        for path in _TRACERS[glyph](strokes):
            draw_polyline(
                sheet, path * [56 if glyph == "10" else 42, _HEIGHT_PX] + [30, 14], 255, 1
            )
        return crop_to_content(cv2.dilate(sheet, pen))

    return draw_glyph


def _font_typeface(rng: np.random.Generator) -> Callable[[str], Array]:
    font, spread = choose_one(rng, assets.RANK_FONTS), int(rng.integers(1, 6))
    cyrillic = font if font in assets.CYRILLIC_FONTS else choose_one(rng, assets.CYRILLIC_FONTS)

    def draw_glyph(glyph: str) -> Array:
        mask = np.pad(assets.render_text_mask(font if glyph.isascii() else cyrillic, glyph), 4)
        return crop_to_content(cv2.dilate(mask, np.ones((max(1, spread - 1), spread), np.uint8)))

    return draw_glyph


def _draw_joker(rng: np.random.Generator) -> Array:
    font = choose_one(rng, assets.RANK_FONTS)
    letters = [
        np.pad(resize_image(assets.render_text_mask(font, letter), 24, 26), ((0, 6), (0, 0)))
        for letter in "JOKER"
    ]
    if rng.random() < 0.25:
        star = np.pad(
            resize_image(assets.render_text_mask("DejaVuSans.ttf", choose_one(rng, "★☆✪")), 24, 40),
            ((0, 6), (0, 0)),
        )
        letters = [star, *letters] if rng.random() < 0.5 else [star, np.zeros((90, 24), np.uint8)]
    return np.vstack(letters)


def random_typeface(rng: np.random.Generator) -> Callable[[str], Array]:
    """Return a function from a glyph's text, or the joker, to its mask."""
    kind, deck = rng.random(), choose_one(rng, assets.LETTERED_DECKS)
    draw_strokes, draw_font = _drawn_typeface(rng), _font_typeface(rng)

    def draw_glyph(glyph: str) -> Array:
        if glyph == JOKER:
            return _draw_joker(rng)
        if kind > 0.9 and glyph in (*"23456789JQKA", "10"):
            return assets.load_deck_rank(deck, "T" if glyph == "10" else glyph)
        mask = draw_strokes(glyph) if kind < 0.55 and glyph in _TRACERS else draw_font(glyph)
        # Masks are stretched to the rank's box, which a 1 does not fill.
        padding = max(0, (len(mask) * 6 // 10 - mask.shape[1]) // 2) if glyph == "1" else 0
        return np.pad(mask, ((0, 0), (padding, padding)))

    return draw_glyph
