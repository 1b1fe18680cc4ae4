"""The wager network: a stack's position, count and denominations, given a palette."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.tensor_layouts import PaletteInput, WagerOutput
from training.chips import layers
from training.chips.layers import (
    Batch,
    compute_binary_loss,
    compute_weighted_mean,
    create_convolution,
)
from training.chips.palette_head import HEAD_INPUT_WIDTHS, PaletteHead, to_tones
from vision.chips.projection import FRONT_ROW, WAGER_COLUMNS, WAGER_ROWS

_WIDTH, _SUMMARY_WIDTH = 96, 128
_FRONT_COLUMNS = 24
_FACE_ROWS = slice(2, FRONT_ROW // 2 + 3)
# A row also has the fraction of a chip that it holds, and the logit of an unknown chip.
_ROW_WIDTHS = [WagerOutput.ROW_WIDTH, 1, 1, *HEAD_INPUT_WIDTHS]


def _augment_palette(palette: Tensor, matrices: Tensor) -> Tensor:
    """Recoloured, and as if it had been sampled in other light."""
    colours = palette[:, :, : PaletteInput.FLAGS] @ matrices[:, None]
    noise = torch.randn_like(colours[:, :1])
    gains = (0.05 + 0.17 * noise[:, :, :1, :1] + 0.035 * noise[:, :, 1:]).exp()
    gains = gains * (1 + 0.05 * torch.randn_like(colours[..., :1]))
    colours = (colours * gains + 3 * torch.randn_like(colours)).clamp(0, 255)
    return torch.cat([colours, palette[:, :, PaletteInput.FLAGS :]], 2)


def _compute_count_loss(error: Tensor, log_spread: Tensor) -> Tensor:
    """The negative log-probability that a logistic variable rounds to the true count."""
    sharpness = torch.exp(-log_spread)
    return -(
        functional.logsigmoid((0.5 - error) * sharpness)
        + functional.logsigmoid((0.5 + error) * sharpness)
        + torch.log(-torch.expm1(-sharpness))
    )


class WagerNetwork(nn.Module):
    input_axes: ClassVar = {"images": {0: "count"}, "palette": {0: "count", 1: "chips"}}
    output_names: ClassVar = ["rows", "whole", "kinds"]

    def __init__(self) -> None:
        super().__init__()
        self.across = nn.Sequential(
            create_convolution(6, 32, (3, 5), 2),
            create_convolution(32, 48, 3, (2, 1)),
            create_convolution(48, 48, 3, (2, 1)),
            create_convolution(48, 48),
            nn.Conv2d(48, _WIDTH, (WAGER_COLUMNS // 8, 1), bias=False),
            nn.BatchNorm2d(_WIDTH),
            nn.ReLU(),
        )
        self.hues = nn.Sequential(
            nn.Conv2d(3, 48, (1, 2), (1, 2)),
            nn.ReLU(),
            nn.AvgPool2d((_FRONT_COLUMNS // 2, 1)),
            create_convolution(48, _WIDTH, (1, 3)),
        )
        self.position = nn.Parameter(0.1 * torch.randn(1, _WIDTH, 1, WAGER_ROWS // 2))
        self.down, self.refine = (
            nn.ModuleList(create_convolution(_WIDTH, _WIDTH, (1, 3), dilation=n) for n in dilations)
            for dilations in ((1, 2, 4, 8, 16), (3, 2, 1))
        )
        self.summary = nn.Sequential(nn.Linear(3 * _WIDTH, _SUMMARY_WIDTH), nn.ReLU())
        self.feedback = nn.Linear(_SUMMARY_WIDTH, _WIDTH)
        self.summary_head = nn.Sequential(
            nn.Linear(_SUMMARY_WIDTH + 2 * _WIDTH, 128),
            nn.ReLU(),
            nn.Linear(128, WagerOutput.COUNT),
        )
        self.rows = nn.Conv2d(_WIDTH, 2 * sum(_ROW_WIDTHS), 1)
        self.palette_head = PaletteHead()

    def forward(self, images: Tensor, palette: Tensor) -> tuple[Tensor, ...]:
        return self._compute_outputs(images, palette)[:-1]

    def _encode_rows(self, images: Tensor, front: Tensor) -> tuple[Tensor, Tensor]:
        """Each pair of rows' features, and the stack's. Hues are skip connections."""
        hues = self.hues(front.permute(0, 3, 1, 2))
        rows = self.across(layers.to_planes(images)) + hues + self.position
        for block in self.down:
            rows = rows + block(rows)
        pooled = rows[..., _FACE_ROWS].mean((2, 3)), rows.mean((2, 3)), rows.amax((2, 3)) / 4
        summary = self.summary(torch.cat(pooled, 1) / 2)
        rows = rows + self.feedback(summary)[..., None, None] + hues
        for block in self.refine:
            rows = rows + block(rows)
        rows = rows / 4
        return rows, torch.cat([summary / 2, rows.mean((2, 3)), rows.amax((2, 3)) / 2], 1)

    def _compute_outputs(self, images: Tensor, palette: Tensor) -> tuple[Tensor, ...]:
        """The outputs, and then each row's colour descriptor."""
        strip = images.narrow(2, (WAGER_COLUMNS - _FRONT_COLUMNS) // 2, _FRONT_COLUMNS)[..., :3]
        front = to_tones(
            (strip[:, :, ::2].float() + strip[:, :, 1::2].float()).relu().transpose(1, 2) / 2
        )
        with layers.enable_half_precision(self, images):
            rows, pooled = self._encode_rows(images, front)
        summary = self.summary_head(pooled.float())
        rows = (
            self.rows(rows.float())[:, :, 0]
            .transpose(1, 2)
            .reshape(-1, WAGER_ROWS, sum(_ROW_WIDTHS))
        )
        rows, fraction, unknown, *head_inputs = rows.split(_ROW_WIDTHS, 2)
        edge, mark, rest = rows.split([1, 1, 2], 2)
        log_spread = torch.log(0.03 + functional.softplus(summary[:, -1:]))
        return (
            torch.cat([edge, 3 * mark + edge.detach(), rest], 2),
            torch.cat([summary[:, :-1], log_spread, torch.sigmoid(fraction - 3).sum(1)], 1),
            torch.cat([self.palette_head(head_inputs, front, palette), unknown - 6], 2),
            head_inputs[0],
        )

    def compute_losses(
        self, batch: Batch, run_model: layers.ModelRunner | None = None
    ) -> dict[str, Tensor]:
        matrices = layers.draw_colour_matrices(batch["images"])
        rows, summary, logits, *descriptors = (run_model or self._compute_outputs)(
            layers.augment_crop_pairs(batch["images"], matrices),
            _augment_palette(batch["palette"], matrices),
        )
        tones = to_tones((batch["colours"] @ matrices[:, None]).clamp(0, 255))
        # An exported model has no descriptors, and so no loss on them.
        predicted_tones = descriptors[0][..., :6].reshape(tones.shape) if descriptors else tones
        body, spots = (predicted_tones - tones).abs().sum(3).unbind(2)
        truth, count_weights = batch["summary"], batch["count_weight"]
        is_stack, edge_weights = (
            truth[:, WagerOutput.IS_STACK],
            batch["edge_weights"] * count_weights[:, None],
        )
        edges = compute_binary_loss(rows[..., WagerOutput.EDGE], batch["edges"]).mean(1)
        marks = layers.compute_marks_loss(
            rows[..., WagerOutput.MARK], truth[:, WagerOutput.COUNT].long()
        )
        base = functional.cross_entropy(
            rows[..., WagerOutput.BASE], batch["base"], reduction="none"
        )
        denominations = functional.cross_entropy(
            logits.transpose(1, 2), batch["denominations"], reduction="none"
        )
        flags, errors = compute_binary_loss(summary[:, :2], truth[:, :2]), (summary - truth).abs()
        count_error = errors[:, WagerOutput.COUNT]
        count = (
            _compute_count_loss(count_error, summary[:, WagerOutput.COUNT_LOG_SPREAD])
            + 0.2 * count_error
        )
        across, down = errors[:, WagerOutput.CENTRE].unbind(1)
        shifts = (rows[..., WagerOutput.SHIFT] - batch["shifts"]).abs()
        return {
            "edges": 10 * compute_weighted_mean(edges, count_weights),
            "marks": 0.45 * compute_weighted_mean(marks, count_weights),
            "base": 0.3 * compute_weighted_mean(base, count_weights),
            "count": 0.25 * compute_weighted_mean(count, count_weights),
            "denominations": compute_weighted_mean(denominations, edge_weights),
            "tones": 0.4
            * compute_weighted_mean(body + 0.3 * spots * batch["has_spots"], edge_weights),
            "is_stack": flags[:, WagerOutput.IS_STACK].mean(),
            "hidden": 0.4 * compute_weighted_mean(flags[:, WagerOutput.HIDDEN], is_stack),
            "shape": compute_weighted_mean(across + down / 12, is_stack)
            + compute_weighted_mean(shifts, edge_weights),
        }
