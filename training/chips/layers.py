"""Layers, augmentations and losses that the wager network and the edge network share."""

from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

type Batch = dict[str, Tensor]
# Stands in for a network, to compute the losses of an exported model.
type ModelRunner = Callable[..., list[Tensor]]
type Size = int | tuple[int, int]


def create_convolution(
    inputs: int, outputs: int, kernel: Size = 3, stride: Size = 1, dilation: int = 1
) -> nn.Module:
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = dilation * (rows // 2), dilation * (columns // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(
        OrderedDict(conv=convolution, bn=nn.BatchNorm2d(outputs), act=nn.ReLU(inplace=True))
    )


def to_planes(images: Tensor) -> Tensor:
    """The image and its difference from the background, transposed: that convolves faster."""
    planes = images.transpose(1, 2).contiguous().float().permute(0, 3, 1, 2) / 255
    image, background = torch.split(planes, 3, 1)
    return torch.cat([image - 0.4, image - background], 1)


def enable_half_precision(network: nn.Module, images: Tensor) -> torch.autocast:
    """While training, if the hardware has bfloat16."""
    is_native = images.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(images.device.type, torch.bfloat16, network.training and is_native)


def draw_colour_matrices(images: Tensor) -> Tensor:
    """For each image, a matrix that changes gain and saturation, and often permutes channels."""
    count, device = len(images), images.device
    is_permuted = torch.rand(count, 1, device=device) < 0.4
    order = (torch.rand(count, 3, device=device) * is_permuted).argsort(stable=True)
    noise, permutations = (
        torch.randn(count, 1, 5, device=device),
        torch.eye(3, device=device)[order],
    )
    gains = (0.11 * noise[..., :1] + 0.025 * noise[..., 1:4]).exp()
    return gains * (permutations + 0.08 * noise[..., 4:] * (1 / 3 - permutations))


def augment_crop_pairs(images: Tensor, matrices: Tensor) -> Tensor:
    """Recolour crops and their backgrounds, and add noise unless a background is absent."""
    block_matrices = torch.kron(torch.eye(2, device=images.device)[None], matrices)
    pixels = (images.flatten(1, 2).float() @ block_matrices).clamp_(0, 255)
    strength = 5 * torch.rand_like(block_matrices[:, :1, :1]) ** 2
    is_present = pixels[:, : images.shape[2]].amax(1, True) > 0
    return pixels.baddbmm_(torch.randn_like(pixels[..., :1]), strength * is_present).view(
        images.shape
    )


def compute_binary_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")


def compute_marks_loss(marks: Tensor, counts: Tensor) -> Tensor:
    """The negative log-probability that the marked rows form as many runs as there are chips."""
    log_probabilities = functional.logsigmoid(torch.stack([-marks.T, marks.T], 2))
    targets, lengths = (
        counts.new_ones(len(counts), int(counts.max())),
        torch.full_like(counts, marks.shape[1]),
    )
    return functional.ctc_loss(log_probabilities, targets, lengths, counts, reduction="none")


def compute_weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)
