"""Publishes a trained model with its manifest, unless the model that it replaces is better."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import InputError
from models.runtime import MODEL_DIRECTORY, Model, compute_checksum

Metrics = dict[str, float]  # the key "error" decides, and lower is better


@dataclass(frozen=True)
class TrainingOptions:
    """`share` scales the length of a run, and `minutes` ends it by a set time instead."""

    work_directory: Path
    output_directory: Path
    seed: int = 0
    share: float = 1.0
    minutes: float | None = None


class ModelRegressionError(InputError):
    """The new model is worse on the validation set than the one that it would replace."""


def get_commit() -> str:
    """Return the checkout's commit, followed by `-dirty` if its source has changed since."""

    def run_git(*arguments: str) -> str:
        command = ["git", "-C", str(Path(__file__).parent.parent), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    commit = run_git("rev-parse", "HEAD") or "unknown"
    return commit + "-dirty" * bool(run_git("status", "--porcelain", "--", "*.py", "*.yaml"))


def _write_model(name: str, weights: bytes, directory: Path, record: Mapping[str, Any]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    manifest = {"sha256": compute_checksum(weights), **record}
    (directory / f"{name}.onnx").write_bytes(weights)
    (directory / f"{name}.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")


def publish_model(
    name: str,
    weights: bytes,
    output_directory: Path,
    record: Mapping[str, Any],
    evaluate: Callable[[Model], Metrics],
) -> Metrics:
    """Write `name`.onnx, and `name`.json with `record` and the validation metrics.

    Raise ModelRegressionError if `output_directory` holds a model of that name, with the same
    outputs, that has a lower error. The shipped model is only scored for the manifest otherwise.
    """
    with tempfile.TemporaryDirectory() as directory:
        _write_model(name, weights, Path(directory), {})
        model = Model(name, Path(directory))
    metrics = evaluate(model)
    record = {**record, "metrics": metrics}
    is_replacing = (output_directory / f"{name}.onnx").exists()
    baseline_directory = output_directory if is_replacing else MODEL_DIRECTORY
    if (baseline_directory / f"{name}.onnx").exists():
        baseline = Model(name, baseline_directory)
        if baseline.output_shapes == model.output_shapes:
            record["previous_metrics"] = previous = evaluate(baseline)
            if is_replacing and not metrics["error"] <= previous["error"]:
                raise ModelRegressionError(
                    f"{name}: not exported, for its validation error is {metrics['error']:.4f} "
                    f"and that of {output_directory / name}.onnx is {previous['error']:.4f}"
                )
    _write_model(name, weights, output_directory, record)
    return metrics
