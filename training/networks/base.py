"""Base class, augmentations and losses that the networks share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from ultralytics.nn.modules import Conv

from models.runtime import Model
from training.manifest import Metrics
from training.synthesis.scenes import TrainingScene
from vision.crops import ImagePyramid
from vision.detector import Detection
from vision.geometry import Array

Batch = dict[str, Tensor]
Sample = dict[str, Array | float]


class Network(nn.Module, ABC):
    """Takes uint8 BGR images shaped (count, height, width, 3), as the product has them."""

    input_shape: ClassVar[tuple[int, int]]
    dynamic_axes: ClassVar[dict[str, dict[int, str]]] = {"images": {0: "count"}}
    outputs: ClassVar[list[str]]
    batch_size: ClassVar[int]

    @classmethod
    @abstractmethod
    def make_samples(
        cls,
        scene: TrainingScene,
        pyramid: ImagePyramid,
        detections: Sequence[Detection],
        rng: np.random.Generator,
    ) -> Iterator[Sample]:
        """Yield a scene's training samples, given an earlier detector's output."""

    @abstractmethod
    def compute_losses(self, batch: Batch) -> dict[str, Tensor]:
        """Return the terms whose sum is minimised."""

    @classmethod
    @abstractmethod
    def evaluate_model(cls, model: Model, batch: Batch) -> Metrics:
        """Score an exported model of this kind on validation samples."""


def to_nchw(images: Tensor) -> Tensor:
    return images.float().permute(0, 3, 1, 2) / 255


def normalise_contrast(images: Tensor, rows: slice, columns: slice) -> Tensor:
    """Return NCHW images whose given window has zero mean and about unit contrast."""
    pixels = to_nchw(images)
    window = pixels[:, :, rows, columns]
    mean = window.mean((1, 2, 3), keepdim=True)
    return (pixels - mean) / ((window - mean).abs().mean((1, 2, 3), keepdim=True) + 0.04)


def half_precision(network: Network, like: Tensor) -> torch.autocast:
    """Enable bfloat16 autocast during training, if the hardware supports it."""
    native = like.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(like.device.type, torch.bfloat16, network.training and native)


def warp_images(images: Tensor, linear: Tensor, offsets: Tensor, shape: tuple[int, int]) -> Tensor:
    """Resample NHWC images at `linear @ point + offsets`, in coordinates from -1 to 1."""
    matrices = torch.cat([linear, offsets[..., None]], 2)
    # Under TF32, `affine_grid` would misplace samples by a fraction of a pixel.
    y, x = ((torch.arange(n, device=images.device) + 0.5) * 2 / n - 1 for n in shape)
    along_x, along_y, origins = matrices[:, None, None].unbind(-1)
    grid = along_x * x[:, None] + (along_y * y[:, None, None] + origins)
    warped = functional.grid_sample(
        images.permute(0, 3, 1, 2).float(), grid, padding_mode="border", align_corners=False
    )
    return warped.permute(0, 2, 3, 1).contiguous()


def augment_images(images: Tensor) -> Tensor:
    """Randomise gain, gamma, saturation and noise, so that a repeated sample looks new."""
    noise = torch.randn(len(images), 1, 1, 6, device=images.device)
    gains = 255 * (0.1 * noise[..., :1] + 0.03 * noise[..., 1:4]).exp()
    pixels = (images / 255) ** (0.14 * noise[..., 4:5]).exp() * gains
    pixels = pixels.lerp_(pixels.mean(3, keepdim=True), 0.1 * noise[..., 5:]).clamp_(0, 255)
    strength = 5 * torch.rand_like(noise[..., :1]) ** 2
    return pixels.add_(strength * torch.randn_like(pixels[..., :1]))


def make_conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    block: nn.Module = Conv(inputs, outputs, kernel, stride, act=nn.ReLU(inplace=True))
    return block


def masked_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def compute_class_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Return the mean cross-entropy over the samples whose label is not -1."""
    losses = functional.cross_entropy(logits, labels, ignore_index=-1, reduction="none")
    return masked_mean(losses, labels >= 0)


def compute_flag_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the mean binary cross-entropy over the samples whose target is not -1."""
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return masked_mean(losses, targets >= 0)


def run_in_batches(model: Model, images: Tensor) -> Tensor:
    """Return an exported model's first output."""
    return torch.from_numpy(model.run_in_batches(images.numpy())[0])


def measure_error_rate(is_correct: Tensor, is_counted: Tensor) -> float:
    return round(float(masked_mean(~is_correct, is_counted)), 5)
