"""Random lighting, scaled so that an unshadowed horizontal surface receives unit white light."""

import math

import numpy as np

from training.chips.sampling import Sampler
from vision.geometry import Array

LIGHT_COUNT = 3
LIGHT_WIDTH = 7  # direction, angular radius and RGB intensity
ZENITH = LIGHT_COUNT * LIGHT_WIDTH
HORIZON = ZENITH + 3
AMBIENT = HORIZON + 3


def draw_lighting(sampler: Sampler) -> Array:
    """LIGHT_COUNT distant lights, the sky's zenith and horizon radiance, and an ambient term.

    The ambient term lights everything alike, as a ring light beside the lens nearly does.
    """
    tint = sampler.choice([0.02, 0.06])

    def draw_radiance(level: float) -> Array:
        warmth = sampler.gauss(0, tint)
        return np.asarray(level * np.exp([warmth, sampler.gauss(0, tint / 4), -warmth]))

    is_overhead = sampler.flip(0.65)
    lights = np.zeros((LIGHT_COUNT, LIGHT_WIDTH))
    for index, light in enumerate(lights):
        elevation = math.radians(sampler.uniform(52 if is_overhead else 18, 90))
        azimuth = sampler.draw_angle()
        light[:2] = math.cos(elevation) * math.cos(azimuth), math.cos(elevation) * math.sin(azimuth)
        light[2:4] = math.sin(elevation), sampler.draw_log_uniform(0.04, 0.6)
        light[4:] = draw_radiance(sampler.random() * sampler.flip(0.7) if index else 1)
    sky = sampler.draw_log_uniform(0.04, 1.2)
    zenith, horizon = draw_radiance(sky), draw_radiance(sky * sampler.uniform(0.2, 1.5))
    ambient = draw_radiance(sampler.draw_log_uniform(0.2, 8) * sampler.flip(0.15))
    total = lights[:, 2] @ lights[:, 4:] + (2 * zenith + horizon) / 3 + ambient
    lights[:, 4:] /= total
    return np.concatenate(
        [lights.ravel(), zenith / total, horizon / total, ambient / total]
    ).astype(np.float32)
