"""Seeded shards of scenes, rendered in worker processes and cropped into samples."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from models.runtime import Model
from models.tensor_layouts import CARD_CLASSES, LOCATOR_CLASSES, OUTLINE_SCALE
from training.networks.base import Batch, Network, Sample
from training.synthesis import scene_generators
from vision.crops import ImagePyramid
from vision.detector import Detection, run_detector

Shard = dict[str, Batch]  # by network
# Percentage of the scenes that each generator supplies.
GENERATOR_WEIGHTS = {
    scene_generators.generate_index_scene: 34,
    scene_generators.generate_whole_card_scene: 26,
    scene_generators.generate_table_card_scene: 12,
    scene_generators.generate_chip_scene: 15,
    scene_generators.generate_table_chip_scene: 7,
    scene_generators.generate_clutter_scene: 6,
}
_MINING_PROBABILITY = 0.18
# The detector's native scale, and a smaller scale of a photo search.
_MINING_SCALES = 1, 0.5


def _stack_samples(samples: Sequence[Sample]) -> Batch:
    fields = {key: torch.from_numpy(np.array([s[key] for s in samples])) for key in samples[0]}
    return {key: t.float() if t.is_floating_point() else t for key, t in fields.items()}


@dataclass
class ShardDataset(Dataset[Shard]):
    """The shipped detector's false positives are added as negative samples."""

    networks: Mapping[str, type[Network]]
    seed: int
    scene_count: int
    is_validation: bool = False  # draws from a random stream that no training seed shares

    @cached_property
    def _detectors(self) -> tuple[Model, Model]:
        return Model("locator", thread_count=1), Model("outline", thread_count=1)

    def _detect_objects(self, pyramid: ImagePyramid) -> list[Detection]:
        locator, outline = self._detectors
        return run_detector(pyramid, _MINING_SCALES, locator, LOCATOR_CLASSES) + run_detector(
            pyramid, [OUTLINE_SCALE], outline, CARD_CLASSES
        )

    def __getitem__(self, shard_index: int) -> Shard:
        cv2.setNumThreads(0)
        rng = np.random.default_rng([self.seed, shard_index, 1 + self.is_validation])
        samples: dict[str, list[Sample]] = {name: [] for name in self.networks}
        generators, weights = zip(*GENERATOR_WEIGHTS.items(), strict=True)
        scene_count = 0
        while scene_count < self.scene_count or not all(samples.values()):
            scene = generators[rng.choice(len(weights), p=np.divide(weights, sum(weights)))](rng)
            pyramid, scene_count = ImagePyramid(scene.image), scene_count + 1
            # The validation set must not depend on the shipped detector.
            is_mined = not self.is_validation and rng.random() < _MINING_PROBABILITY
            detections = self._detect_objects(pyramid) if is_mined else []
            for name, network in self.networks.items():
                samples[name] += network.make_samples(scene, pyramid, detections, rng)
        return {name: _stack_samples(own) for name, own in samples.items()}

    def iterate_shards(self, indices: range) -> Iterator[Shard]:
        """Yield the shards in order, whatever the worker count."""
        worker_count = min((os.cpu_count() or 1) - 1, len(indices) // 4)
        loader = DataLoader(
            self,
            None,
            sampler=indices,
            num_workers=worker_count,
            pin_memory=torch.cuda.is_available(),
        )
        return iter(loader)
