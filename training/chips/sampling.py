"""Random scalars and colours for scene generation."""

import colorsys
import math
from collections.abc import Sequence
from random import Random

type Rgb = tuple[float, float, float]


class Sampler(Random):
    """`random.Random`, which draws one scalar several times faster than NumPy does."""

    def flip(self, probability: float) -> bool:
        return self.random() < probability

    def draw_log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def draw_weighted[T](self, options: Sequence[T], weights: Sequence[float]) -> T:
        return self.choices(options, weights)[0]

    def draw_angle(self) -> float:
        return self.uniform(0, math.tau)

    def draw_hsv(self, *ranges: tuple[float, float]) -> Rgb:
        """An sRGB colour in [0, 1] from ranges of hue in degrees, saturation and value."""
        hue, saturation, value = (self.uniform(*bounds) for bounds in ranges)
        return colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value)

    def draw_colour(self) -> Rgb:
        return self.draw_hsv((0, 360), (0, 1), (0.1, 1))
