"""Simulates lighting, lens blur, tone mapping, noise and compression."""

import cv2
import numpy as np

from simulator.rendering.raster import draw_polyline, fill_polygon, to_three_channels
from training.synthesis.backgrounds import make_smooth_noise
from vision.geometry import Array, unit_vector


def _apply_lighting(image: Array, rng: np.random.Generator, is_fixed_camera: bool) -> Array:
    u, size = rng.uniform, len(image)
    light = 1 + u(0, 0.16) * make_smooth_noise(rng, 64, 3, 3)
    if rng.random() < (0.1 if is_fixed_camera else 0.3):
        shadow = np.zeros((64, 64), np.uint8)
        fill_polygon(shadow, u(-30, 94, (4, 2)), 255)
        light *= 1 - u(0.15, 0.6) / 255 * cv2.GaussianBlur(shadow, (0, 0), u(0.3, 4))
    exposure = u(0.75, 1.12)
    cast = np.exp(np.array([-1, 0, 1]) * rng.normal(0.01, 0.05) + rng.normal(0, 0.025, 3))
    if not is_fixed_camera:
        if rng.random() < 0.36:
            exposure = u(0.22, 0.8) if rng.random() < 0.6 else u(1.1, 1.6)
        if rng.random() < 0.16:
            cast *= np.exp(np.array([-1.2, -0.1, 0.5]) * u(-0.25, 0.45) + rng.normal(0, 0.05, 3))
        if rng.random() < 0.25:
            # Dirt, and the sheen of moulded plastic and of creased paper.
            light *= 1 + u(0.02, 0.07) * make_smooth_noise(rng, 64, *rng.integers(10, 64, 2))
    gains, offsets = light[..., None] * exposure * cast, None
    if not is_fixed_camera and rng.random() < 0.22:
        glare = np.clip(make_smooth_noise(rng, 64, 4, 4) - u(-0.3, 0.8), 0, 1) * u(0.15, 0.7)
        gains *= 1 - glare[..., None]
        offsets = cv2.convertScaleAbs(glare, alpha=255 * min(exposure + 0.2, 1.1))
    gains = cv2.resize(cv2.convertScaleAbs(gains, alpha=128), (size, size))
    image = cv2.multiply(image, gains, scale=1 / 128)
    if offsets is not None:
        image = cv2.add(image, to_three_channels(cv2.resize(offsets, (size, size))))
    return image


def _apply_defocus(image: Array, rng: np.random.Generator, radius_px: float) -> Array:
    """Blur with a disc in linear light, then clip: bright paper eats into the ink."""
    y, x = np.ogrid[-7:8, -7:8]
    kernel = np.clip(radius_px + 0.5 - np.hypot(x, y), 0, 1).astype(np.float32)
    margin = max(0, 6 - int(radius_px))
    kernel = kernel[margin : 15 - margin, margin : 15 - margin]
    linear = cv2.filter2D(cv2.multiply(image, image, dtype=cv2.CV_32F), -1, kernel / kernel.sum())
    return cv2.convertScaleAbs(cv2.sqrt(cv2.max(linear, 0)), alpha=rng.uniform(0.95, 1.2))


def _apply_blur(image: Array, rng: np.random.Generator, max_blur_px: float) -> Array:
    kind, max_sigma = rng.random(), max(0.5, max_blur_px)
    if kind < 0.12:
        kernel = np.zeros((11, 11), np.uint8)
        half = unit_vector(rng.uniform(0, np.pi)) * min(4.5, rng.uniform(0.5, 1.7) * max_sigma)
        draw_polyline(kernel, np.array([5 - half, 5 + half]), 255, 1)
        return cv2.filter2D(image, -1, kernel.astype(np.float32) / kernel.sum())
    sigma = 0.3 + max_sigma * rng.random() ** 1.7
    if kind < 0.27:
        return _apply_defocus(image, rng, min(1.8 * sigma, 4.9))
    image = cv2.GaussianBlur(image, (0, 0), sigma)
    if kind > 0.72:
        amount, soft = rng.uniform(0.3, 1.3), cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 3))
        image = cv2.addWeighted(image, 1 + amount, soft, -amount, 0)
    return image


def _apply_tone_curve(image: Array, rng: np.random.Generator, is_fixed_camera: bool) -> Array:
    u = rng.uniform
    levels = (np.arange(256) / 255) ** np.exp(rng.normal(0, 0.08 if is_fixed_camera else 0.2))
    s_curve = levels * levels * (3 - 2 * levels)
    levels += u(-0.1, 0.2 if is_fixed_camera else 0.6) * (s_curve - levels)
    lift = rng.random() ** 4 * (15 if is_fixed_camera else 55)
    image = cv2.LUT(image, np.clip(lift + (255 - lift) * levels, 0, 255).astype(np.uint8))
    saturation = u(0.85, 1.15) if is_fixed_camera else u(0.62, 1.3)
    saturation *= rng.random() > 0.015  # a monochrome camera
    grey = to_three_channels(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    return cv2.addWeighted(image, saturation, grey, 1 - saturation, 0)


def _apply_local_contrast(image: Array, rng: np.random.Generator) -> Array:
    """Imitate a phone's HDR or a camera's wide dynamic range."""
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    if rng.random() < 0.5:
        luma = cv2.createCLAHE(rng.uniform(1, 3.5), (int(rng.integers(2, 9)),) * 2).apply(luma)
    else:
        amount, side = rng.uniform(0.3, 1.1), int(rng.integers(7, 40))
        luma = cv2.addWeighted(luma, 1 + amount, cv2.blur(luma, (side, side)), -amount, 0)
    return cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2BGR)


def _blur_chroma(image: Array, sigma_px: float) -> Array:
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    planes = [luma, *(cv2.GaussianBlur(plane, (0, 0), sigma_px) for plane in chroma)]
    return cv2.cvtColor(cv2.merge(planes), cv2.COLOR_YCrCb2BGR)


def _encode_and_decode(image: Array, rng: np.random.Generator, min_quality: int) -> Array:
    """Add sensor noise, and pass the image through JPEG."""
    grain_count = int(len(image) / rng.uniform(1, 2))
    if (strength := rng.random() ** 2 * 8) > 1:
        noise = make_smooth_noise(rng, len(image), grain_count, grain_count) * np.float32(strength)
        image = cv2.add(image, to_three_channels(noise), dtype=cv2.CV_8U)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(min_quality, 98))]
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))


def photograph_scene(
    image: Array, rng: np.random.Generator, max_blur_px: float, is_fixed_camera: bool = False
) -> Array:
    """Return a square image as a random camera in random light would record it.

    `is_fixed_camera` models a well-lit table's camera, whose images are rectified.
    """
    size = len(image)
    # Rectification and the search for small objects both enlarge an image after its compression.
    shrink = rng.uniform(1, 1 + max_blur_px) if rng.random() < 0.3 else 1
    image = _apply_blur(_apply_lighting(image, rng, is_fixed_camera), rng, max_blur_px / shrink)
    if shrink > 1:
        image = cv2.resize(image, (round(size / shrink),) * 2, interpolation=cv2.INTER_AREA)
    image = _apply_tone_curve(image, rng, is_fixed_camera)
    if not is_fixed_camera and rng.random() < 0.25:
        image = _apply_local_contrast(image, rng)
    if rng.random() < (0.2 if is_fixed_camera else 0.3):
        image = _blur_chroma(image, rng.uniform(0.6, 2))
    image = cv2.resize(_encode_and_decode(image, rng, 45 if is_fixed_camera else 32), (size, size))
    if is_fixed_camera and rng.random() < 0.3:
        amount, soft = rng.uniform(0.3, 2), cv2.GaussianBlur(image, (0, 0), rng.uniform(1.1, 1.7))
        image = cv2.addWeighted(image, 1 + amount, soft, -amount, 0)
    return image
