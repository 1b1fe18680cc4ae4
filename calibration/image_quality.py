"""Image quality metrics of a camera: focus, exposure, glare and flicker."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vision.geometry import Array

MAX_BLUR_PX = 1.3
_MIN_BRIGHTNESS, _MAX_BRIGHTNESS = 30, 190
SATURATED_LUMA = 250
_MAX_GLARE = 0.01
_MAX_FLICKER = 0.02


@dataclass(frozen=True)
class QualityMetric:
    """`level` is in [0, 1], and higher is better. `advice` is empty if the metric passes."""

    name: str
    value_text: str
    level: float
    advice: str = ""


def estimate_blur_px(luma: Array) -> float | None:
    """Return the Gaussian sigma of the strongest edges, or None if `luma` has too few edges."""
    gradients = []
    for sigma in (1, 2):
        smooth = cv2.GaussianBlur(luma.astype(np.float32), (0, 0), sigma)
        gradients.append(
            cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)) / 8
        )
    threshold = max(3, 0.7 * np.percentile(gradients[1][::3, ::3], 99.8))
    edges = gradients[1] > threshold
    if edges.sum() < 50:
        return None
    # An edge's gradient is inversely proportional to its sigma, and sigmas add in quadrature.
    sharp, soft = (cv2.dilate(gradient, np.ones((5, 5), np.uint8))[edges] for gradient in gradients)
    ratio = max(1.001, float(np.median(sharp / soft))) ** 2
    return float(np.sqrt(np.clip((4 - ratio) / (ratio - 1), 0.25, 100)))


def downscale_for_flicker(luma: Array) -> Array:
    """Return a 24x12 float32 thumbnail, small enough to store for every frame."""
    sparse = cv2.resize(luma, (192, 192), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(sparse.astype(np.float32), (12, 24), interpolation=cv2.INTER_AREA)


def _measure_flicker(thumbnails: Sequence[Array]) -> float:
    """Return the relative brightness change per frame. The medians reject moving objects."""
    if len(thumbnails) < 5:
        return 0.0
    steps = np.diff(np.log(np.array(thumbnails) + 5), axis=0)
    return float(np.median(np.abs(np.median(steps, axis=2)).mean(1)))


def measure_quality(luma: Array, thumbnails: Sequence[Array]) -> list[QualityMetric]:
    # Blur is measured at a maximum width of 1920 px, so that it is comparable on the felt.
    scale = min(1, 1920 / luma.shape[1])
    luma = cv2.resize(luma, None, None, scale, scale, cv2.INTER_AREA)
    blur, level = estimate_blur_px(luma), float(np.median(luma[::8, ::8]))
    glare, flicker = float(np.mean(luma[::4, ::4] >= SATURATED_LUMA)), _measure_flicker(thumbnails)
    if blur is None:
        focus = QualityMetric(
            "Focus", "no detail", 0, "Lay a card in view, then turn the focus ring."
        )
    else:
        advice = "Turn the focus ring until this bar is longest, and clean the lens."
        focus = QualityMetric(
            "Focus", f"{blur:.1f} px blur", min(1, 0.8 / blur), advice * (blur > MAX_BLUR_PX)
        )
    too_dark, too_bright = level < _MIN_BRIGHTNESS, level > _MAX_BRIGHTNESS
    return [
        focus,
        QualityMetric(
            "Exposure",
            f"{level / 255:.0%} bright",
            min(1, level / 60, (255 - level) / 130),
            "Too dark: add light, or lengthen the exposure." * too_dark
            + "Too bright: shorten the exposure." * too_bright,
        ),
        QualityMetric(
            "Glare",
            f"{glare:.1%} saturated",
            max(0, 1 - glare / _MAX_GLARE / 2),
            "Shorten the exposure, or move the lamp that shines in the cards."
            * (glare > _MAX_GLARE),
        ),
        QualityMetric(
            "Flicker",
            f"{flicker:.1%}",
            max(0, 1 - flicker / _MAX_FLICKER / 2),
            "Set the camera's anti-flicker to your mains: 50 or 60 Hz." * (flicker > _MAX_FLICKER),
        ),
    ]
