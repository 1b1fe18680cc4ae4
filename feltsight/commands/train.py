"""`feltsight train`."""

import logging
from pathlib import Path

from engine.errors import InputError


def run_train(
    out: Path, only: list[str], work: Path, seed: int, share: float, minutes: float | None
) -> None:
    try:
        from training.manifest import TrainingOptions
        from training.train import MODEL_NAMES, train_models
    except ModuleNotFoundError as error:
        raise InputError(
            f"training needs {error.name}: run pip install '.[train]' in a checkout"
        ) from error
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    if unknown := set(only) - set(MODEL_NAMES):
        raise InputError(f"--only {unknown.pop()}: choose from {', '.join(MODEL_NAMES)}")
    train_models(only or MODEL_NAMES, TrainingOptions(work, out, seed, share, minutes))
