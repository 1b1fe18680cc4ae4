"""The part of the wager network that matches each row of a stack against a palette."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_DESCRIPTOR_WIDTH = 8  # the tones of a chip's body and of its spots, and two learned values
_STATISTIC_COUNT = 4
# For each row: its descriptor, the precision of each value, and a gate for each pixel statistic.
HEAD_INPUT_WIDTHS = [_DESCRIPTOR_WIDTH, _DESCRIPTOR_WIDTH, _STATISTIC_COUNT]
_TO_TONES = torch.tensor([[0.4, 0.4, 0.4], [1.6, -0.8, -0.8], [0, -1.4, 1.4]]).T


def to_tones(colours: Tensor) -> Tensor:
    """From BGR to brightness and two dimensions of hue. More light changes only the first."""
    return torch.log((colours + 24) / 128) @ _TO_TONES.to(colours.device)


def _compute_distances(
    points: Tensor, precisions: Tensor, targets: Tensor, weights: Tensor
) -> Tensor:
    """Each point's weighted squared distance from each target, as one matrix product."""
    by_point = torch.cat([precisions * points * points, -2 * precisions * points, precisions], 2)
    by_target = torch.cat([weights, weights * targets, weights * targets * targets], 2)
    return (by_target @ by_point.transpose(1, 2)).relu()


def _compute_pixel_statistics(
    pixels: Tensor, body: Tensor, spots: Tensor, is_used: Tensor, has_spots: Tensor
) -> Tensor:
    """By denomination and row: log-fractions near its body, nearest to it, and near its spots."""
    shade, scale = pixels.new_tensor([0.35, 0, 0]), pixels.new_tensor([1.4, 3, 3])
    points = pixels.flatten(1, 2) * scale
    by_point = torch.cat(
        [points, points.square().sum(2, True), torch.ones_like(points[..., :1])], 2
    )

    def compute_distances(colours: Tensor) -> Tensor:
        """One more than the squared distance."""
        targets = (colours - shade) * scale
        by_target = torch.cat(
            [-2 * targets, torch.ones_like(is_used), targets.square().sum(2, True) + 1], 2
        )
        return torch.unflatten(by_target @ by_point.transpose(1, 2), 2, pixels.shape[1:3])

    from_body = compute_distances(body)
    nearest = torch.softmax(100 * is_used[..., None] - 3 * from_body.sqrt(), 1).mean(2)
    fractions = (
        from_body.pow(-2).mean(2),
        nearest,
        has_spots * compute_distances(spots).pow(-2).mean(2),
    )
    return torch.log(torch.stack(fractions, 1) + 0.03) + 2


class PaletteHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.entries = nn.Sequential(
            nn.Linear(9, 48), nn.ReLU(), nn.Linear(48, 2 * _DESCRIPTOR_WIDTH + 1)
        )
        self.statistics = nn.Conv2d(3, _STATISTIC_COUNT, (1, 7), padding=(0, 3))

    def forward(self, inputs: list[Tensor], pixels: Tensor, palette: Tensor) -> Tensor:
        """Logits by row and denomination. `pixels` are tones, shaped (count, columns, rows, 3)."""
        descriptors, log_precisions, gates = inputs
        body, spots, flags = palette.unbind(2)
        is_used, has_spots, _ = torch.split(flags, 1, 2)
        body, spots = to_tones(body), to_tones(spots) * has_spots
        offset, weight, bias = self.entries(torch.cat([body, spots, flags], 2)).split(
            _DESCRIPTOR_WIDTH, 2
        )
        targets = (
            functional.pad(torch.cat([body, spots], 2), (0, _DESCRIPTOR_WIDTH - 6)) + offset / 4
        )
        precisions = torch.exp(2 * log_precisions.clamp(max=3))
        logits = (
            bias
            - 4
            * (_compute_distances(descriptors, precisions, targets, weight.sigmoid()) + 1).sqrt()
            + 4
        )
        statistics = self.statistics(
            _compute_pixel_statistics(pixels, body, spots, is_used, has_spots)
        )
        logits = logits + (statistics * gates.transpose(1, 2)[:, :, None]).sum(1)
        return torch.transpose(logits + 1000 * (is_used - 1), 1, 2)
