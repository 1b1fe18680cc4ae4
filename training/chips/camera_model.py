"""Turns radiance into what a camera delivers: optics, sensor, processing and a real codec."""

import math
from fractions import Fraction

import av
import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.chips.sampling import Sampler
from vision.geometry import Array

_BLUR_RADIUS = 4


def _convolve(images: Tensor, kernels: Tensor) -> Tensor:
    """Filter each image with a kernel of its own, shaped (count, height, width)."""
    count, channels, height, width = images.shape
    rows, columns = kernels.shape[1] // 2, kernels.shape[2] // 2
    padded = functional.pad(images, (columns, columns, rows, rows), "replicate").flatten(0, 1)
    weights = kernels.repeat_interleave(channels, 0)[:, None]
    return functional.conv2d(padded[None], weights, groups=count * channels).view(
        -1, channels, height, width
    )


def blur_gaussian(images: Tensor, sigmas_px: Tensor) -> Tensor:
    offsets = torch.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1, device=images.device)
    kernels = (-0.5 * (offsets / sigmas_px.view(-1, 1)) ** 2).softmax(1)
    return _convolve(_convolve(images, kernels[:, None]), kernels[:, :, None])


def _demosaic(images: Tensor) -> Tensor:
    """Sample through a Bayer filter, and interpolate green and then the colour differences."""
    masks = torch.zeros_like(images[:1])
    masks[:, 0, ::2, ::2] = masks[:, 2, 1::2, 1::2] = 1
    masks[:, 1] = 1 - masks.sum(1)
    tent = images.new_tensor([[1, 2, 1], [2, 4, 2], [1, 2, 1]]).expand(len(images), 3, 3) / 4
    cross = images.new_tensor([[0, 1, 0], [1, 4, 1], [0, 1, 0]]).expand(len(images), 3, 3) / 4
    # Edge-directed interpolation recovers about half of what bilinear interpolation loses.
    green = (_convolve((images * masks)[:, 1:2], cross) + images[:, 1:2]) / 2
    result = green + _convolve((images - green) * masks, tent)
    result[:, 1:2] = green
    return result


class CameraModel:
    """Random cameras for a batch of scenes. Images are RGB, shaped (count, 3, height, width)."""

    def __init__(self, count: int, device: torch.device) -> None:
        self._count, self._device = count, device
        draw, flip = self._draw_uniform, self._flip
        strength = torch.where(flip(0.25), 0.3, 0.1)
        warmth = self._draw_normal(1) * strength
        cast = torch.cat([warmth, 0 * warmth, -warmth], 1) + self._draw_normal(3) * strength * 0.4
        exposure = draw(-0.7, 0.3) + flip(0.25) * draw(-0.9, 0.7)
        self._gain = (cast - cast.mean(1, True) + exposure).exp()
        self._saturation = torch.where(flip(0.5), draw(0.9, 1.1), draw(0.7, 1.35))
        self._flare = flip(0.35) * draw(0, 1) ** 2 * 0.015
        self._shoulder = flip(0.5) * draw(0, 0.8)
        self._gamma = 1 / 2.2 * (flip(0.6) * draw(-0.2, 0.2)).exp()
        self._contrast = flip(0.5) * draw(0, 0.7)
        self._blur_px = draw(0.25, 0.8) + flip(0.15) * draw(0, 0.6)
        self._noise = draw(math.log(0.002), math.log(0.03)).exp()
        self._has_mosaic = flip(0.65)
        self._sharpening, self._sharpening_px = flip(0.65) * draw(0, 1.3), draw(0.7, 1.8)
        self._field = torch.randn(count, 1, 3, 3, device=device) * draw(0, 1) ** 2 * 0.2

    def _draw_uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self._count, 1, 1, 1, device=self._device)

    def _draw_normal(self, channels: int) -> Tensor:
        return torch.randn(self._count, channels, 1, 1, device=self._device)

    def _flip(self, probability: float) -> Tensor:
        return self._draw_uniform(0, 1) < probability

    def _apply_tone_curve(self, linear: Tensor) -> Tensor:
        linear = linear.clamp(min=1e-5)
        encoded = (linear * (1 + self._shoulder) / (1 + self._shoulder * linear)).clamp(
            max=1
        ) ** self._gamma
        encoded = encoded.lerp(encoded**2 * (3 - 2 * encoded), self._contrast)
        luma = 0.3 * encoded[:, :1] + 0.59 * encoded[:, 1:2] + 0.11 * encoded[:, 2:]
        return (luma + self._saturation * (encoded - luma)).clamp(0, 1)

    def record_colours(self, reflectances: Tensor) -> Tensor:
        """The colours in [0, 1] at which unshadowed horizontal faces are recorded."""
        return self._apply_tone_curve(reflectances * self._gain + self._flare)

    def record_images(self, radiance: Tensor) -> Tensor:
        """BGR bytes, shaped (count, height, width, 3)."""
        size = radiance.shape[2:]
        field = functional.interpolate(self._field, size, mode="bicubic", align_corners=True).exp()
        linear = blur_gaussian(radiance * field * self._gain, self._blur_px) + self._flare
        linear = (
            linear + torch.randn_like(linear) * self._noise * (linear.clamp(min=0) + 0.01).sqrt()
        )
        images = self._apply_tone_curve(torch.where(self._has_mosaic, _demosaic(linear), linear))
        images = images + self._sharpening * (images - blur_gaussian(images, self._sharpening_px))
        return (images * 255).round().clamp(0, 255).byte().flip(1).permute(0, 2, 3, 1).contiguous()


def _compress_h264(images: Array, sampler: Sampler) -> Array:
    """Encode the images as one frame with x264, at a random quantiser, and decode it."""
    strip = images.reshape(-1, *images.shape[2:])
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width = strip.shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, 15), 1
    encoder.options = {"qp": str(sampler.randint(17, 35)), "preset": "veryfast"}
    planes: Array = cv2.cvtColor(strip, cv2.COLOR_BGR2YUV_I420)
    frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
    if sampler.flip(0.75):  # chroma that is filtered, rather than decimated
        frame = av.VideoFrame.from_ndarray(strip, format="bgr24").reformat(format="yuv420p")
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    packets = [*encoder.encode(frame), *encoder.encode(None), None]
    [decoded] = [output for packet in packets for output in decoder.decode(packet)]
    result = cv2.cvtColor(decoded.to_ndarray(), cv2.COLOR_YUV2BGR_I420)
    return result.reshape(images.shape)


def compress_images(images: Array, h264_probability: float, seed: int) -> Array:
    """BGR images after a round trip through H.264 or JPEG. They share the codec's settings."""
    sampler = Sampler(seed)
    if sampler.flip(h264_probability):
        return _compress_h264(images, sampler)
    if sampler.flip(0.4):  # an uncompressed frame
        return images
    options = [cv2.IMWRITE_JPEG_QUALITY, sampler.randint(45, 96)]
    encoded = cv2.imencode(".jpg", images.reshape(-1, *images.shape[2:]), options)[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR)).reshape(images.shape)
