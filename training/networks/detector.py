"""The detectors: Ultralytics pose models for indices and chip stacks, and for whole cards."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from ultralytics.nn.tasks import PoseModel
from ultralytics.utils.loss import v8PoseLoss
from ultralytics.utils.metrics import ap_per_class

from models.runtime import Model
from models.tensor_layouts import (
    BOX_FRACTION,
    CARD_CLASSES,
    CARD_SIDE_SCALE,
    LOCATOR_CLASSES,
    OUTLINE_SCALE,
    ObjectClass,
)
from training.manifest import Metrics
from training.networks.base import (
    Batch,
    Network,
    Sample,
    augment_images,
    make_conv,
    masked_mean,
    to_nchw,
    warp_images,
)
from training.synthesis.scenes import SCENE_PX, TrainingScene
from vision.crops import ImagePyramid
from vision.detector import Detection, run_detector
from vision.geometry import Array

_MAX_LABELS = 48
_MIRROR_PROBABILITY = 0.1
# In validation, a detection matches a label whose centre is within this fraction of its size.
_MATCH_RADIUS = 0.25


class _KeypointDistance(nn.Module):
    """Unlike the stock similarity loss, this has a gradient at both large and small errors."""

    def forward(self, predicted: Tensor, truth: Tensor, mask: Tensor, area: Tensor) -> Tensor:
        squared = (predicted[..., :2] - truth[..., :2]).square().sum(-1) / area
        return masked_mean(torch.log1p((squared + 1e-3).sqrt()), mask.float())


def _encode_card_sides(sides: Tensor) -> Tensor:
    """Double the angles of vectors: the inverse of `vision.detector.decode_card_corners`."""
    x, y = sides.unbind(-1)
    doubled = torch.stack([x * x - y * y, 2 * x * y], -1)
    return CARD_SIDE_SCALE * doubled / (torch.hypot(x, y)[..., None] + 1e-6)


def _crop_tiles(
    images: Tensor, labels: Tensor, network: DetectorNetwork
) -> tuple[Tensor, dict[str, Tensor]]:
    """Crop a randomly rotated, scaled and mirrored tile of each scene, with Ultralytics' labels."""
    noise = torch.rand(len(images), 7, device=images.device)
    tile_px, classes_table = network.input_shape[0], labels.new_tensor(network.classes)
    is_free = noise[:, 0] < 0.4
    angles = torch.pi / 2 * torch.where(is_free, 4 * noise[:, 1], (4 * noise[:, 1]).floor())
    spans = tile_px / SCENE_PX / network.scale * (0.85 + 0.3 * noise[:, 2])
    flips = torch.where(noise[:, 3] < _MIRROR_PROBABILITY, -1, 1)
    # Stacks are upright in a real image.
    angles *= (labels[..., 0] != ObjectClass.STACK).all(1)
    cos, sin = spans * angles.cos(), spans * angles.sin()
    linear = torch.stack([cos * flips, -sin, sin * flips, cos], 1).view(-1, 2, 2)
    offsets = (2 * noise[:, 4:6] - 1) * ((1 - spans) * (1 - 0.6 * is_free))[:, None]
    tiles = warp_images(images, linear, offsets, network.input_shape)
    # Pixel centres become grid coordinates, then the tile's, then fractions of the tile.
    points = (torch.unflatten(labels[..., 2:], -1, (3, 2)) + 0.5) * 2 / SCENE_PX - 1
    points = (points - offsets[:, None, None]) @ (linear / spans[:, None, None] ** 2)[:, None]
    points = (points + 1) / 2 - 0.5 / tile_px
    is_inside = (labels[..., 0] >= 0) & ((points[:, :, 0] - 0.5).abs() < 0.5).all(-1)
    tile_indices, rows = torch.nonzero(is_inside, as_tuple=True)
    classes, sides = labels[tile_indices, rows, :2].unbind(1)
    centres, keypoints = torch.split(points[tile_indices, rows], [1, 2], 1)
    is_card = torch.isin(classes, labels.new_tensor(CARD_CLASSES))[:, None, None]
    keypoints = torch.where(is_card, centres + _encode_card_sides(keypoints - centres), keypoints)
    sides = (sides / SCENE_PX / spans[tile_indices])[:, None]
    return tiles, {
        "batch_idx": tile_indices.float(),
        "cls": (classes[:, None] == classes_table).float().argmax(1),
        "bboxes": torch.cat([centres[:, 0], sides, sides], 1),
        "keypoints": keypoints,
    }


def _match_detections(detections: Sequence[Detection], labels: Array) -> list[bool]:
    """Return whether each detection, taken in order, is the first to match some label."""
    is_free, is_match = labels[:, 0] >= 0, []
    for detection in detections:
        distances = np.linalg.norm(labels[:, 2:4] - detection.centre_px, axis=1)
        radii = _MATCH_RADIUS * labels[:, 1] / BOX_FRACTION[detection.object_class]
        is_near = is_free & (labels[:, 0] == detection.object_class) & (distances < radii)
        is_match.append(bool(is_near.any()))
        is_free[np.where(is_near, distances, np.inf).argmin()] &= not is_match[-1]
    return is_match


class DetectorNetwork(Network):
    classes: ClassVar[tuple[ObjectClass, ...]]
    scale: ClassVar[float]  # of its input, relative to the scenes
    dynamic_axes: ClassVar = {"images": {0: "count", 1: "height", 2: "width"}}
    outputs: ClassVar = ["finds"]

    def __init__(self) -> None:
        super().__init__()
        self.pose = PoseModel(
            str(Path(__file__).with_suffix(".yaml")), nc=len(self.classes), verbose=False
        )
        head = self.pose.model[-1]
        # The stock head's 3x3 branches would cost as much as the rest of this small network.
        for branch, width in ((head.cv2, 16), (head.cv3, 48), (head.cv4, 48)):
            branch[0] = nn.Sequential(
                make_conv(64, width, 1), nn.Conv2d(width, branch[0][-1].out_channels, 1)
            )
        head.bias_init()
        nn.init.constant_(head.cv2[0][-1].bias, 1.2)
        head.export = head.dynamic = True
        self.pose.args = SimpleNamespace(box=2.5, cls=1.0, dfl=0.0, pose=3.0, kobj=0.0)

    @cached_property
    def _criterion(self) -> v8PoseLoss:
        """Created on first use, when the model is on the device where it trains."""
        criterion = v8PoseLoss(self.pose, tal_topk=5)
        criterion.keypoint_loss = _KeypointDistance()
        # Boxes here only carry a size, so their overlap should barely affect a detection's score.
        criterion.assigner.beta = 2.0
        return criterion

    def forward(self, images: Tensor) -> Tensor:
        detections: Tensor = self.pose(to_nchw(images))
        return detections

    @classmethod
    def make_samples(
        cls,
        scene: TrainingScene,
        pyramid: ImagePyramid,
        detections: Sequence[Detection],
        rng: np.random.Generator,
    ) -> Iterator[Sample]:
        """Yield the scene, with rows of class (or -1), box side, centre and two keypoints."""
        labels = np.full((_MAX_LABELS, 8), -1.0)
        in_view = (
            o
            for o in scene.objects
            if o.object_class in cls.classes
            and np.abs(o.centre_px - SCENE_PX / 2).max() < SCENE_PX / 2
        )
        for row, label in zip(labels, in_view, strict=False):
            side_px = BOX_FRACTION[label.object_class] * label.size_px
            row[:] = label.object_class, side_px, *label.centre_px, *label.keypoints_px.flat
        yield {"images": scene.image, "labels": labels}

    def compute_losses(self, batch: Batch) -> dict[str, Tensor]:
        tiles, truth = _crop_tiles(batch["images"], batch["labels"], self)
        terms = self._criterion(self(augment_images(tiles)), truth)[0]
        box, keypoints, _, object_class, _ = terms / len(batch["images"])
        return {"box": box, "keypoints": keypoints, "class": object_class}

    @classmethod
    def evaluate_model(cls, model: Model, batch: Batch) -> Metrics:
        """Return each class's average precision. The error is one minus their mean."""
        rows, all_labels = [], batch["labels"].numpy()
        for image, labels in zip(batch["images"].numpy(), all_labels, strict=True):
            detections = run_detector(ImagePyramid(image), [cls.scale], model, cls.classes)
            matches = zip(detections, _match_detections(detections, labels), strict=True)
            rows += [(is_match, d.score, d.object_class) for d, is_match in matches]
        is_match, scores, classes = np.reshape(rows, (-1, 3)).T
        true_classes = all_labels[..., 0][all_labels[..., 0] >= 0]
        precisions, scored = ap_per_class(is_match[:, None] > 0, scores, classes, true_classes)[5:7]
        metrics = {
            f"{ObjectClass(number).name.lower()}_average_precision": round(float(value), 5)
            for number, value in zip(scored, precisions[:, 0], strict=True)
        }
        return {"error": round(1 - float(precisions.mean()), 5), **metrics}


class LocatorNetwork(DetectorNetwork):
    input_shape = 192, 192
    classes, scale, batch_size = LOCATOR_CLASSES, 1.0, 224


class OutlineNetwork(DetectorNetwork):
    input_shape = 128, 128
    classes, scale, batch_size = CARD_CLASSES, OUTLINE_SCALE, 224
