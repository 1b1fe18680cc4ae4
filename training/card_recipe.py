"""Trains the detector and the card classifiers side by side, on the same scenes."""

import io
import logging
import time
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch

from engine.settings_files import write_atomic
from training.export import export_network
from training.manifest import ModelRegressionError, TrainingOptions, get_commit, publish_model
from training.networks.base import Network
from training.networks.card_classifier import CardClassifier
from training.networks.detector import LocatorNetwork, OutlineNetwork
from training.networks.index_classifier import IndexClassifier
from training.shards import GENERATOR_WEIGHTS, ShardDataset
from training.trainer import Trainer

log = logging.getLogger(__name__)

NETWORKS: dict[str, type[Network]] = {
    "index": IndexClassifier,
    "card": CardClassifier,
    "outline": OutlineNetwork,
    "locator": LocatorNetwork,
}
_SHARD_COUNT = 8000
_SCENES_PER_SHARD = 64
# Shards that only fill the replay buffers, so that the first batches are varied.
_PREFILL_SHARD_COUNT = 30
_CALIBRATION_SCENE_COUNT = 200  # whose samples set the ranges of 8-bit layers
_VALIDATION_SCENE_COUNT = 1000
_LEARNING_RATE = 0.0028
_WARM_UP_STEPS = 100
# Without a GPU, batches are smaller by this factor, and shards by its square root.
_CPU_BATCH_SCALE = 0.125
_CHECKPOINT_COUNT = 10


def _compute_learning_rate(step_count: int, progress: float) -> float:
    warm_up, decay = (step_count + 1) / _WARM_UP_STEPS, max(0, 1 - progress) / 0.8 + 0.003
    return _LEARNING_RATE * min(1, warm_up, decay)


def _get_checkpoint_path(name: str, options: TrainingOptions) -> Path:
    return options.work_directory / f"{name}-{options.seed}-{options.share:g}.pt"


def _save_checkpoints(
    trainers: Mapping[str, Trainer], options: TrainingOptions, run: Mapping[str, Any]
) -> None:
    options.work_directory.mkdir(parents=True, exist_ok=True)
    for name, trainer in trainers.items():
        log.info("%s, %s", name, trainer.describe_progress())
        torch.save({**trainer.state_dict(), "run": dict(run)}, buffer := io.BytesIO())
        write_atomic(_get_checkpoint_path(name, options), buffer.getvalue())


def _load_checkpoint(name: str, options: TrainingOptions) -> dict[str, Any] | None:
    path = _get_checkpoint_path(name, options)
    return dict(torch.load(path, "cpu", weights_only=True)) if path.exists() else None


def _scale_for_short_run(options: TrainingOptions) -> float:
    """Return the factor by which a very short run shrinks its batches and data sets."""
    return min(1, 50 * options.share)


def fit_networks(names: Collection[str], options: TrainingOptions) -> None:
    """Train until the checkpoints of `names` are complete, resuming from those that exist."""
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(options.seed)
    has_gpu = torch.cuda.is_available()
    scale = max(0.01, _scale_for_short_run(options) * (1 if has_gpu else _CPU_BATCH_SCALE))
    new_run = {"progress": 0.0, "shard_count": 0, "scene_count": 0, "minutes": 0.0}
    trainers, runs = {}, []
    for name in names:
        checkpoint = _load_checkpoint(name, options)
        if checkpoint is None or checkpoint["run"]["progress"] < 1:
            network = NETWORKS[name]()
            trainers[name] = Trainer(network, max(2, round(network.batch_size * scale)))
            runs.append(checkpoint["run"] if checkpoint else new_run)
            if checkpoint:
                trainers[name].load_state_dict(checkpoint)
    if not trainers:
        return
    run = min(runs, key=lambda each: each["progress"]) | {
        "commit": get_commit(),
        "device": torch.cuda.get_device_name() if has_gpu else "CPU",
        "torch": str(torch.__version__),
    }
    _run_steps(trainers, options, run, round(_SCENES_PER_SHARD * scale**0.5))


def _run_steps(
    trainers: Mapping[str, Trainer], options: TrainingOptions, run: dict[str, Any], scene_count: int
) -> None:
    """Take one step a shard. A timed run takes more while it waits for the next shard."""
    start_s, start = time.monotonic(), dict(run)
    planned_count = max(2, round(_SHARD_COUNT * options.share))
    prefill_count = min(_PREFILL_SHARD_COUNT, planned_count // 10)
    dataset = ShardDataset({name: NETWORKS[name] for name in trainers}, options.seed, scene_count)
    first_index = run["shard_count"]
    shards = dataset.iterate_shards(range(first_index, first_index + prefill_count + planned_count))
    with ThreadPoolExecutor(1) as executor:
        pending = executor.submit(next, shards, None)
        while run["progress"] < 1:
            is_prefilled = run["shard_count"] - first_index > prefill_count
            if pending.done() or not (options.minutes and is_prefilled):
                shard, pending = pending.result(), executor.submit(next, shards, None)
                assert shard is not None
                for name, trainer in trainers.items():
                    trainer.buffer.add_samples(shard[name])
                run["shard_count"] += 1
                run["scene_count"] += scene_count
            if (trained_count := run["shard_count"] - first_index - prefill_count) < 1:
                continue
            for trainer in trainers.values():
                trainer.take_step(_compute_learning_rate(trainer.step_count, run["progress"]))
            minutes, previous = (time.monotonic() - start_s) / 60, run["progress"]
            by_time = (1 - start["progress"]) * minutes / options.minutes if options.minutes else 0
            run["progress"] = start["progress"] + max(by_time, trained_count / planned_count)
            run["minutes"] = start["minutes"] + minutes
            if int(run["progress"] * _CHECKPOINT_COUNT) > int(previous * _CHECKPOINT_COUNT):
                _save_checkpoints(trainers, options, run)


def _publish_network(name: str, options: TrainingOptions) -> None:
    checkpoint, network = _load_checkpoint(name, options), NETWORKS[name]()
    assert checkpoint is not None
    network.load_state_dict(checkpoint["network"])
    run, scale, own = checkpoint["run"], _scale_for_short_run(options), {name: NETWORKS[name]}
    examples = ShardDataset(own, options.seed, round(_CALIBRATION_SCENE_COUNT * scale))[0][name]
    validation_count = round(_VALIDATION_SCENE_COUNT * scale)
    validation = ShardDataset(own, 0, validation_count, is_validation=True)[0][name]
    record = {
        "commit": run["commit"],
        "seed": options.seed,
        "data": {
            "scenes": run["scene_count"],
            "generator_percent": {g.__name__: share for g, share in GENERATOR_WEIGHTS.items()},
            "validation_scenes": validation_count,
        },
        "training": {
            "steps": checkpoint["step_count"],
            "batch_size": checkpoint["batch_size"],
            "minutes": round(run["minutes"], 1),
            "device": run["device"],
            "torch": run["torch"],
        },
    }
    weights = export_network(network, examples["images"])
    evaluate = partial(network.evaluate_model, batch=validation)
    log.info(
        "%s: %s", name, publish_model(name, weights, options.output_directory, record, evaluate)
    )


def train_card_models(names: Collection[str], options: TrainingOptions) -> None:
    """Train, validate and export `names`. One refused export does not stop the others."""
    fit_networks(names, options)
    refusals = []
    for name in names:
        try:
            _publish_network(name, options)
        except ModelRegressionError as error:
            refusals.append(str(error))
    if refusals:
        raise ModelRegressionError("\n".join(refusals))
