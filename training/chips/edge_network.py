"""The edge network: marks each chip's edge, however little of it is visible."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from models.tensor_layouts import EdgeOutput
from training.chips import layers
from training.chips.layers import Batch, compute_weighted_mean, create_convolution
from vision.chips.projection import EDGE_COLUMNS

_WIDTH = 96


class EdgeNetwork(nn.Module):
    input_axes: ClassVar = {"images": {0: "count", 1: "rows"}}
    output_names: ClassVar = ["rows"]

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            create_convolution(6, 32, (5, 3), (2, 1)), create_convolution(32, 48, 3, 2)
        )
        self.near, self.wide = create_convolution(48, 48), create_convolution(64, 64)
        self.narrow = create_convolution(48, 64, 3, (2, 1))
        self.across = nn.Sequential(
            nn.Conv2d(64, _WIDTH, (EDGE_COLUMNS // 8, 1), bias=False),
            nn.BatchNorm2d(_WIDTH),
            nn.ReLU(),
        )
        self.down = nn.ModuleList(
            create_convolution(_WIDTH, _WIDTH, (1, 3), dilation=n) for n in (1, 2, 3, 2, 1)
        )
        self.rows = nn.Conv2d(_WIDTH, 2 * EdgeOutput.WIDTH, 1)

    def forward(self, images: Tensor) -> Tensor:
        """The number of rows must be even."""
        with layers.enable_half_precision(self, images):
            rows = self.fine(layers.to_planes(images))
            rows = self.narrow(rows + self.near(rows))
            rows = self.across(rows + self.wide(rows))
            for block in self.down:
                rows = rows + block(rows)
        rows = self.rows(rows.float() / 3)[:, :, 0].transpose(1, 2)
        edge, mark, visible = rows.reshape(rows.shape[0], -1, EdgeOutput.WIDTH).unbind(2)
        return torch.stack([edge, 3 * mark + edge.detach(), visible + 1], 2)

    def compute_losses(
        self, batch: Batch, run_model: layers.ModelRunner | None = None
    ) -> dict[str, Tensor]:
        images, is_labelled = batch["images"], batch["is_labelled"]
        images = layers.augment_crop_pairs(images, layers.draw_colour_matrices(images))
        edge, mark, visible = (run_model(images)[0] if run_model else self(images)).unbind(2)
        errors = (visible - batch["visible_fractions"]).abs()
        return {
            "edges": 4
            * compute_weighted_mean(layers.compute_binary_loss(edge, batch["edges"]), is_labelled),
            "marks": layers.compute_marks_loss(
                mark.where(is_labelled, -30), batch["count"].long()
            ).mean(),
            "visible": compute_weighted_mean(errors, batch["edges"] * is_labelled),
        }
