"""The index classifier: rank glyph, suit and card geometry from the crop of one corner."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from models.runtime import Model
from models.tensor_layouts import GLYPHS, SUITS, UNKNOWN_GLYPH, IndexOutput, ObjectClass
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
)
from training.synthesis.scenes import SCENE_PX, IndexLabel, TrainingScene
from training.synthesis.typefaces import choose_one
from vision.cards.index_classifier import get_initial_frame
from vision.crops import MIRROR, ImagePyramid, make_index_frame, to_frame_coordinates
from vision.detector import Detection
from vision.geometry import Array, similarity_matrix, transform_points, vector_length

_ENDS = np.array([[0, -0.5], [0, 0.5]])
_MIN_HEIGHT_PX = 9
_MAX_INDICES_PER_SCENE = 12


def _make_positive(pyramid: ImagePyramid, label: IndexLabel, rng: np.random.Generator) -> Sample:
    """Crop an index with the alignment error of the detector or of a first classification."""
    ends = transform_points(label.frame, _ENDS)
    error = choose_one(rng, [0.025, 0.05, 0.085]) * vector_length(ends[1] - ends[0])
    top, bottom = ends + np.clip(rng.normal(0, 1, (2, 2)), -2, 2) * error
    across = label.frame[:2, 0] + rng.normal(0, error, 2) if rng.random() < 0.45 else None
    is_mirrored = rng.random() < IndexOutput.MIRRORED_PRIOR
    sign = -1 if is_mirrored else 1
    stretch = np.diag([sign * np.exp(rng.normal(0, 0.06)), 1, 1])
    frame = make_index_frame(top, bottom, across) @ stretch
    top, bottom, corner, centre = to_frame_coordinates(
        frame, np.array([*ends, label.corner_px, label.centre_px])
    )
    across = sign * np.linalg.solve(frame, label.frame)[:2, 0]
    glyph = GLYPHS.index(label.glyph if label.glyph in GLYPHS else UNKNOWN_GLYPH)
    return {
        "images": pyramid.crop_index(frame),
        "is_index": 1.0,
        "is_mirrored": float(is_mirrored),
        # A mirrored 2 resembles a 5, so glyphs are learned, and read, the right way round only.
        "glyph": -1 if is_mirrored else glyph,
        "suit": -1 if label.card == JOKER else SUITS.index(label.card[1]),
        "right_hand": -1.0 if is_mirrored else float(label.is_right_hand),
        "visible": label.visible_fraction,
        "points": np.array([top, bottom, across, corner, centre]),
    }


def _draw_negative_frame(scene: TrainingScene, rng: np.random.Generator) -> Array:
    """Return a frame on pips or a court image, across an index, on a chip or at random."""
    kind, u = rng.random(), rng.uniform
    if scene.indices and kind < 0.8:
        label = choose_one(rng, scene.indices)
        if kind < 0.18:
            angle = choose_one(rng, [2, 2, 1, 3]) * np.pi / 2 + rng.normal(0, 0.3)
            change = similarity_matrix(rng.normal(0, 0.15, 2), angle)
        elif kind < 0.4:
            scale = choose_one(rng, [u(0.3, 0.6), u(1.6, 3.5)])
            offset = u(-0.2, 0.2) * scale, u(-0.4, 0.4) * max(1, scale)
            change = similarity_matrix(offset, rng.normal(0, 0.4), scale)
        else:
            position = to_frame_coordinates(label.frame, label.centre_px) * u(-0.15, 2.15, 2)
            angle = choose_one(rng, [0, 0, np.pi, u(0, 7)]) + rng.normal(0, 0.15)
            change = similarity_matrix(position, angle, np.exp(u(-0.5, 0.9)))
        return np.asarray(label.frame @ change)
    centre = u(0, SCENE_PX, 2)
    if scene.objects and kind < 0.93:
        other = choose_one(rng, scene.objects)
        centre = other.centre_px + rng.normal(0, 0.3, 2) * other.size_px
    return similarity_matrix(centre, u(0, 7), u(12, 50))


def _is_negative(frame: Array, inverse_frames: Array) -> bool:
    """Whether a frame is too far from every index for realignment to recover it."""
    (_, lean, x), (_, drop, y), _ = (inverse_frames @ frame).transpose(1, 2, 0)
    is_near = (np.abs(x) < 0.3) & (np.abs(y) < 0.36) & (drop > 0.9 * np.abs(lean))
    is_inside = np.all((frame[:2, 2] > 0) & (frame[:2, 2] < SCENE_PX))
    return bool(is_inside and not np.any(is_near & (drop > 0.62) & (drop < 1.55)))


def _make_negative(pyramid: ImagePyramid, frame: Array) -> Sample:
    return {
        "images": pyramid.crop_index(frame),
        "is_index": 0.0,
        "is_mirrored": -1.0,
        "glyph": -1,
        "suit": -1,
        "right_hand": -1.0,
        "visible": -1.0,
        "points": np.zeros((5, 2)),
    }


class IndexClassifier(Network):
    input_shape = 64, 48
    outputs: ClassVar = ["index", "features"]
    batch_size = 1536

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            make_conv(3, 32, 5, 2), make_conv(32, 32),
            make_conv(32, 64, 3, 2), make_conv(64, 64),
            make_conv(64, 96, 3, 2), make_conv(96, 96),
            make_conv(96, 128, 3, 2),
            nn.Flatten(), nn.Linear(128 * 4 * 3, IndexOutput.FEATURES, bias=False),
            nn.BatchNorm1d(IndexOutput.FEATURES), nn.ReLU(),
        )  # fmt: skip
        self.head = nn.Linear(IndexOutput.FEATURES, IndexOutput.WIDTH)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        pixels = normalise_contrast(images, slice(10, 48), slice(12, 36))
        with half_precision(self, images):
            features = self.layers(pixels).float()
        return self.head(features), features

    @classmethod
    def make_samples(
        cls,
        scene: TrainingScene,
        pyramid: ImagePyramid,
        detections: Sequence[Detection],
        rng: np.random.Generator,
    ) -> Iterator[Sample]:
        for label in scene.indices[:_MAX_INDICES_PER_SCENE]:
            height_px = vector_length(label.frame[:2, 1])
            for _ in range((height_px >= _MIN_HEIGHT_PX) + (height_px >= 2 * _MIN_HEIGHT_PX)):
                if rng.random() < 0.3 + label.visible_fraction:
                    yield _make_positive(pyramid, label, rng)
        inverses = np.linalg.inv(np.reshape([label.frame for label in scene.indices], (-1, 3, 3)))
        random_count = 2 * bool(scene.indices) + (rng.random() < 0.3)
        frames = [_draw_negative_frame(scene, rng) for _ in range(random_count)]
        detected = (get_initial_frame(d) for d in detections if d.object_class == ObjectClass.INDEX)
        for frame in (
            frames + [frame for frame in detected if _is_negative(frame, inverses)][:4] * 2
        ):
            jitter = rng.normal(0, 0.04, 2), rng.normal(0, 0.08), np.exp(rng.normal(0, 0.08))
            if _is_negative(frame := frame @ similarity_matrix(*jitter), inverses):
                is_mirrored = rng.random() < IndexOutput.MIRRORED_PRIOR
                yield _make_negative(pyramid, frame @ MIRROR if is_mirrored else frame)

    def compute_losses(self, batch: Batch) -> dict[str, Tensor]:
        output, _ = self(augment_images(batch["images"]))
        errors = (output[:, IndexOutput.POINTS].reshape(-1, 5, 2) - batch["points"]).abs().sum(2)
        is_index = batch["is_index"]
        return {
            "is_index": compute_flag_loss(output[:, IndexOutput.IS_INDEX], is_index),
            "glyph": compute_class_loss(output[:, IndexOutput.GLYPH], batch["glyph"]),
            "suit": 1.5 * compute_class_loss(output[:, IndexOutput.SUIT], batch["suit"]),
            "mirrored": 0.4
            * compute_flag_loss(output[:, IndexOutput.MIRRORED], batch["is_mirrored"]),
            "side": 0.4 * compute_flag_loss(output[:, IndexOutput.RIGHT_HAND], batch["right_hand"]),
            "visible": 0.5 * compute_flag_loss(output[:, IndexOutput.VISIBLE], batch["visible"]),
            "points": 0.5 * masked_mean(errors[:, :4].sum(1), is_index),
            "centre": 0.3 * masked_mean(torch.log1p(errors[:, 4]), is_index),
        }

    @classmethod
    def evaluate_model(cls, model: Model, batch: Batch) -> Metrics:
        output, is_index = run_in_batches(model, batch["images"]), batch["is_index"] > 0
        is_correct = {
            "is_index": (output[:, IndexOutput.IS_INDEX] > 0) == is_index,
            "glyph": output[:, IndexOutput.GLYPH].argmax(1) == batch["glyph"],
            "suit": output[:, IndexOutput.SUIT].argmax(1) == batch["suit"],
            "is_mirrored": (output[:, IndexOutput.MIRRORED] > 0) == batch["is_mirrored"],
        }
        rates = {f"{k}_error": measure_error_rate(v, batch[k] >= 0) for k, v in is_correct.items()}
        return {"error": round(sum(rates.values()) / len(rates), 5), **rates}
