"""Fine-tunes the wager and edge networks on rendered scenes, then publishes and calibrates them."""

import io
import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.settings_files import write_atomic
from models.runtime import Model, read_manifest
from training.chips.calibration import SCENE_COUNT, calibrate_reader
from training.chips.calibration_scenes import render_calibration_scene
from training.chips.edge_network import EdgeNetwork
from training.chips.labelled_scenes import LabelledScene, paint_scene, trace_scenes
from training.chips.layers import Batch
from training.chips.onnx_weights import load_shipped_weights
from training.chips.samples import Sample, create_edge_samples, create_wager_samples
from training.chips.wager_network import WagerNetwork
from training.manifest import Metrics, TrainingOptions, get_commit, publish_model

log = logging.getLogger(__name__)

type ChipNetwork = WagerNetwork | EdgeNetwork
type SampleMaker = Callable[[LabelledScene, np.random.Generator], Iterator[Sample]]
NETWORKS: dict[str, tuple[Callable[[], ChipNetwork], SampleMaker]] = {
    "wager": (WagerNetwork, create_wager_samples),
    "edges": (EdgeNetwork, create_edge_samples),
}
_TRACED_SCENE_COUNT, _VALIDATION_SCENE_COUNT = 24_000, 400
_PAINTED_FRACTION = 0.6  # of the traced scenes, which have twice as many stacks
_STEP_COUNT, _BATCH_SIZE = 15_000, 64
_STEPS_PER_POOL, _POOL_SIZE = 100, 3200
_LEARNING_RATE, _WARM_UP_STEPS = 8e-4, 40
_VALIDATION_SEED = 99


def _render_scenes(traced_count: int, seed: int, device: torch.device) -> list[LabelledScene]:
    seeds = range(seed * 10**7, seed * 10**7 + round(_PAINTED_FRACTION * traced_count))
    return [*trace_scenes(traced_count, seed, device), *map(paint_scene, seeds)]


def draw_samples(
    name: str, scenes: Sequence[LabelledScene], count: int, rng: np.random.Generator
) -> Batch:
    groups = (
        NETWORKS[name][1](scenes[int(rng.integers(len(scenes)))], rng) for _ in range(100 * count)
    )
    samples = list(islice(chain.from_iterable(groups), count))
    fields = {
        key: torch.from_numpy(np.array([each[key] for each in samples])) for key in samples[0]
    }
    return {key: each.float() if each.is_floating_point() else each for key, each in fields.items()}


def _fit_network(
    name: str, scenes: Sequence[LabelledScene], options: TrainingOptions, device: torch.device
) -> tuple[ChipNetwork, dict[str, Any]]:
    """Return the network and its record. A stopped run resumes from its checkpoint."""
    path = options.work_directory / f"{name}-{options.seed}-{options.share:g}.pt"
    network, step_count = NETWORKS[name][0]().to(device), max(1, round(_STEP_COUNT * options.share))
    optimiser = torch.optim.AdamW(
        network.parameters(), _LEARNING_RATE, (0.9, 0.98), weight_decay=0.02
    )
    run: dict[str, Any] = {
        "steps": 0,
        "progress": 0.0,
        "initial_sha256": read_manifest(name)["sha256"],
    }
    if path.exists():
        saved = torch.load(path, device, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        run = saved["run"]
    else:
        examples = draw_samples(name, scenes, 2 * _BATCH_SIZE, np.random.default_rng(options.seed))
        load_shipped_weights(
            network, name, {key: each.to(device) for key, each in examples.items()}
        )
    start_s, timeout_s = time.monotonic(), 60 * (options.minutes or np.inf) / len(NETWORKS)
    network.train()
    while run["progress"] < 1:
        rng = np.random.default_rng([options.seed, run["steps"]])
        pool = draw_samples(name, scenes, min(_POOL_SIZE, _BATCH_SIZE * step_count), rng)
        for _ in range(min(_STEPS_PER_POOL, step_count - run["steps"])):
            scale = min(1, (run["steps"] + 1) / _WARM_UP_STEPS, max(0, 1 - run["progress"]) / 0.8)
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * scale
            indices = torch.randint(len(pool["images"]), (_BATCH_SIZE,))
            losses = network.compute_losses(
                {key: each[indices].to(device) for key, each in pool.items()}
            )
            optimiser.zero_grad()
            torch.autograd.backward(loss := torch.stack([*losses.values()]).sum())
            torch.nn.utils.clip_grad_norm_(network.parameters(), 3)
            optimiser.step()
            run["steps"] += 1
            run["progress"] = max(
                run["steps"] / step_count, (time.monotonic() - start_s) / timeout_s
            )
        log.info("%s, step %d: loss %.3f", name, run["steps"], loss.item())
        state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "run": run}
        torch.save(state, buffer := io.BytesIO())
        options.work_directory.mkdir(parents=True, exist_ok=True)
        write_atomic(path, buffer.getvalue())
    record = {
        "commit": get_commit(),
        "seed": options.seed,
        "initial_sha256": run["initial_sha256"],
        "data": {"scenes": len(scenes)},
        "training": {"steps": run["steps"], "batch_size": _BATCH_SIZE, "device": device.type},
    }
    return network.cpu(), record


def export_chip_network(network: ChipNetwork, examples: Batch) -> bytes:
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            tuple(examples[name][:2] for name in network.input_axes),
            buffer := io.BytesIO(),  # type: ignore[arg-type]
            input_names=list(network.input_axes),
            output_names=network.output_names,
            dynamic_axes=network.input_axes | {name: {0: "count"} for name in network.output_names},
            opset_version=17,
            dynamo=False,
        )
    return buffer.getvalue()


def evaluate_model(name: str, validation: Batch, model: Model) -> Metrics:
    """The training losses of an exported model, with the same augmentation for every model."""
    network = NETWORKS[name][0]()

    def run_model(images: Tensor, *palette: Tensor) -> list[Tensor]:
        inputs = {"palette": palette[0].numpy()} if palette else {}
        return [
            *map(torch.from_numpy, model(images.round().clamp(0, 255).byte().numpy(), **inputs))
        ]

    torch.manual_seed(_VALIDATION_SEED)
    losses = {
        key: each.item() for key, each in network.compute_losses(validation, run_model).items()
    }
    return {key: round(each, 4) for key, each in ({"error": sum(losses.values())} | losses).items()}


def train_chip_models(names: Sequence[str], options: TrainingOptions) -> None:
    device, scale = (
        torch.device("cuda" if torch.cuda.is_available() else "cpu"),
        min(1, 50 * options.share),
    )
    scenes = _render_scenes(
        max(1, round(_TRACED_SCENE_COUNT * options.share)), options.seed, device
    )
    validation_scenes = _render_scenes(
        max(1, round(_VALIDATION_SCENE_COUNT * scale)), _VALIDATION_SEED, device
    )
    for name in names:
        network, record = _fit_network(name, scenes, options, device)
        validation = draw_samples(
            name, validation_scenes, 2 * len(validation_scenes), np.random.default_rng(0)
        )
        weights, evaluate = (
            export_chip_network(network, validation),
            partial(evaluate_model, name, validation),
        )
        log.info(
            "%s: %s", name, publish_model(name, weights, options.output_directory, record, evaluate)
        )
    if all((options.output_directory / f"{name}.onnx").exists() for name in NETWORKS):
        seeds = range(max(2, round(SCENE_COUNT * scale)))
        calibrate_reader(options.output_directory, map(render_calibration_scene, seeds))
