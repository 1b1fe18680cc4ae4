"""The card classifier: kind, rank, suit and corners from the crop of a whole card."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.runtime import Model
from models.tensor_layouts import CARD_CLASSES, RANKS, SUITS, CardOutput, ObjectClass
from simulator.rendering.cards import JOKER
from training.manifest import Metrics
from training.networks.base import (
    Batch,
    Network,
    Sample,
    augment_images,
    compute_class_loss,
    compute_flag_loss,
    half_precision,
    make_conv,
    masked_mean,
    measure_error_rate,
    normalise_contrast,
    run_in_batches,
    warp_images,
)
from training.synthesis.scenes import SCENE_PX, CardLabel, TrainingScene
from training.synthesis.typefaces import choose_one
from vision.crops import (
    CARD_CROP_SHAPE,
    CARD_SHAPE_IN_CROP,
    UNIT_CORNERS,
    ImagePyramid,
    make_card_frame,
    to_frame_coordinates,
)
from vision.detector import Detection
from vision.geometry import Array, similarity_matrix, transform_points, vector_length

_MIN_VISIBLE_FRACTION = 0.3
_MIN_LENGTH_PX = 24
_CARD_SHAPE = np.diag([63 / 88, 1, 1])


def _make_positive(pyramid: ImagePyramid, label: CardLabel, rng: np.random.Generator) -> Sample:
    """Crop a card with the alignment error of the detector or of a first classification."""
    is_sideways = rng.random() < 0.08
    corners = np.roll(UNIT_CORNERS, is_sideways + 2 * rng.integers(2), 0)
    if rng.random() < 0.08:
        corners = corners[[1, 0, 3, 2]]  # a mirrored image
    error = choose_one(rng, [0.005, 0.02, 0.065])
    distortion = np.eye(2) + rng.normal(0, 1.5 * error, (2, 2))
    rough = corners @ distortion + rng.normal(0, error, 2) + rng.normal(0, error / 3, (4, 2))
    frame = make_card_frame(transform_points(label.frame, rough))
    is_face = label.object_class == ObjectClass.FACE and not is_sideways
    is_joker = label.card == JOKER
    return {
        "images": pyramid.crop_card(frame),
        "kind": CARD_CLASSES.index(label.object_class),
        "rank": -1 if not is_face else len(RANKS) if is_joker else RANKS.index(label.card[0]),
        "suit": SUITS.index(label.card[1]) if is_face and not is_joker else -1,
        "visible": label.visible_fraction,
        "is_sideways": float(is_sideways),
        "offsets": to_frame_coordinates(frame, transform_points(label.frame, corners))
        - UNIT_CORNERS,
    }


def _make_negative(pyramid: ImagePyramid, frame: Array) -> Sample:
    return {
        "images": pyramid.crop_card(frame),
        "kind": len(CARD_CLASSES),
        "rank": -1,
        "suit": -1,
        "visible": -1.0,
        "is_sideways": -1.0,
        "offsets": np.zeros((4, 2)),
    }


def _measure_size_px(frame: Array) -> float:
    """Return the length of an undistorted card with the area of `frame`."""
    (a, b), (c, d) = np.diff(transform_points(frame, UNIT_CORNERS[:3]), axis=0)
    return float(np.sqrt(abs(a * d - b * c) * 88 / 63))


def _is_negative(frame: Array, scene: TrainingScene) -> bool:
    """Whether a frame is too far from every card for realignment to recover it."""
    centre, size_px = transform_points(frame, (0, 0)), _measure_size_px(frame)
    for label in scene.cards:
        is_near = np.abs(to_frame_coordinates(label.frame, centre)).max() < 0.33
        if is_near and 0.68 < size_px / _measure_size_px(label.frame) < 1.5:
            return False
    return bool(np.all((centre > 0) & (centre < SCENE_PX)) and _MIN_LENGTH_PX < size_px < SCENE_PX)


def _draw_negative_frames(
    scene: TrainingScene, detections: Sequence[Detection], rng: np.random.Generator
) -> Iterator[Array]:
    """Yield frames on distractors, on false detections, on parts of cards and at random."""
    u = rng.uniform
    for frame in scene.distractor_frames[:4]:
        if rng.random() < 0.5:
            jitter = rng.normal(0, 0.04, 2), rng.normal(0, 0.06), np.exp(rng.normal(0, 0.08))
            yield frame @ similarity_matrix(*jitter)
    for detection in [d for d in detections if d.object_class in CARD_CLASSES][:4]:
        angle = choose_one(rng, [u(0, 7), 0, np.pi / 2])
        yield similarity_matrix(detection.centre_px, angle, detection.size_px) @ _CARD_SHAPE
    if scene.cards and rng.random() < 0.5:
        offset, scale = choose_one(
            rng, [(u(-0.7, 0.7, 2), u(0.7, 1.3)), (u(-0.2, 0.2, 2), u(0.4, 0.68))]
        )
        yield choose_one(rng, scene.cards).frame @ similarity_matrix(
            offset, rng.normal(0, 0.1), scale
        )
    if rng.random() < 0.2:
        centre = choose_one(rng, scene.objects).centre_px if scene.objects else u(0, SCENE_PX, 2)
        yield similarity_matrix(centre, u(0, 7), u(30, 150)) @ _CARD_SHAPE


def _jitter_crops(images: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
    """Return crops and their corner offsets, shifted, sheared, and half of them upside down."""
    count, device = len(images), images.device
    noise = torch.randn(count, 6, device=device) * (torch.rand(count, 1, device=device) < 0.75)
    signs = torch.where(torch.rand(count, 1, 1, device=device) < 0.5, -1, 1)
    linear = signs * (torch.eye(2, device=device) + 0.025 * noise[:, :4].view(-1, 2, 2))
    shifts = 0.025 * noise[:, 4:]
    corners = offsets.new_tensor(UNIT_CORNERS)
    to_grid = offsets.new_tensor(2 * np.divide(CARD_SHAPE_IN_CROP, CARD_CROP_SHAPE)[::-1].copy())
    points = ((corners + offsets) * to_grid - shifts[:, None]) @ torch.linalg.inv_ex(linear)[0].mT
    points = torch.where(signs < 0, points.roll(2, 1), points)
    return warp_images(images, linear, shifts, CARD_CROP_SHAPE), points / to_grid - corners


class CardClassifier(Network):
    input_shape = CARD_CROP_SHAPE
    outputs: ClassVar = ["card"]
    batch_size = 640

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            make_conv(3, 32, 5, 2), make_conv(32, 32),
            make_conv(32, 64, 3, 2), make_conv(64, 64),
            make_conv(64, 96, 3, 2), make_conv(96, 96),
            make_conv(96, 128, 3, 2),
            nn.Flatten(), nn.Linear(128 * 4 * 3, 160, bias=False), nn.BatchNorm1d(160), nn.ReLU(),
        )  # fmt: skip
        self.head = nn.Linear(160, CardOutput.WIDTH)

    def forward(self, images: Tensor) -> Tensor:
        # Half the resolution suffices: where there is more, the index is legible.
        pixels = functional.avg_pool2d(normalise_contrast(images, slice(6, -6), slice(4, -4)), 2)
        with half_precision(self, images):
            features = self.layers(pixels).float()
        output: Tensor = self.head(features)
        return output

    @classmethod
    def make_samples(
        cls,
        scene: TrainingScene,
        pyramid: ImagePyramid,
        detections: Sequence[Detection],
        rng: np.random.Generator,
    ) -> Iterator[Sample]:
        for label in scene.cards:
            visible = label.visible_fraction
            length_px = vector_length(
                np.diff(transform_points(label.frame, UNIT_CORNERS[1:3]), axis=0)
            )
            is_usable = visible >= _MIN_VISIBLE_FRACTION and length_px >= _MIN_LENGTH_PX
            if is_usable and rng.random() < 0.15 + visible**2:
                yield _make_positive(pyramid, label, rng)
        for frame in _draw_negative_frames(scene, detections, rng):
            if _is_negative(frame, scene):
                yield _make_negative(pyramid, frame)

    def compute_losses(self, batch: Batch) -> dict[str, Tensor]:
        images, true_offsets = _jitter_crops(batch["images"], batch["offsets"])
        output = self(augment_images(images))
        offsets = output[:, CardOutput.CORNER_OFFSETS].reshape(-1, 4, 2) * CardOutput.OFFSET_UNIT
        errors = (offsets - true_offsets).abs().sum((1, 2))
        return {
            "kind": compute_class_loss(output[:, CardOutput.KIND], batch["kind"]),
            "rank": compute_class_loss(output[:, CardOutput.RANK], batch["rank"]),
            "suit": 1.5 * compute_class_loss(output[:, CardOutput.SUIT], batch["suit"]),
            "visible": 0.5 * compute_flag_loss(output[:, CardOutput.VISIBLE], batch["visible"]),
            "sideways": 0.4
            * compute_flag_loss(output[:, CardOutput.SIDEWAYS], batch["is_sideways"]),
            "corners": 1.5 * masked_mean(errors, batch["visible"].clamp(min=0)),
        }

    @classmethod
    def evaluate_model(cls, model: Model, batch: Batch) -> Metrics:
        output = run_in_batches(model, batch["images"])
        heads = {"kind": CardOutput.KIND, "rank": CardOutput.RANK, "suit": CardOutput.SUIT}
        rates = {
            f"{key}_error": measure_error_rate(
                output[:, head].argmax(1) == batch[key], batch[key] >= 0
            )
            for key, head in heads.items()
        }
        return {"error": round(sum(rates.values()) / len(rates), 5), **rates}
