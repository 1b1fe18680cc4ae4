"""Runs the shipped networks on ONNX Runtime."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# ONNX Runtime sends telemetry unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

MODEL_DIRECTORY = Path(__file__).parent
_CPU = "CPUExecutionProvider"
_GPUS = "CUDAExecutionProvider", "DmlExecutionProvider", "CoreMLExecutionProvider"


def compute_checksum(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()


def read_manifest(name: str, directory: Path = MODEL_DIRECTORY) -> dict[str, Any]:
    """Return the record beside `name`.onnx: its `sha256`, and how it was trained."""
    return dict(json.loads((directory / f"{name}.json").read_bytes()))


def list_checksums() -> dict[str, str]:
    """Return the SHA-256 of each shipped model, by file name."""
    paths = sorted(MODEL_DIRECTORY.glob("*.onnx"))
    return {path.name: read_manifest(path.stem)["sha256"] for path in paths}


def _get_thread_count() -> int:
    text = os.environ.get("FELTSIGHT_THREADS", "").strip() or "2"
    if not (text.isdecimal() and 1 <= int(text) <= 256):
        raise OSError(f"FELTSIGHT_THREADS is {text!r}: give a whole number from 1 to 256")
    return int(text)


def _get_provider() -> str:
    device = os.environ.get("FELTSIGHT_DEVICE", "").strip().lower() or "cpu"
    if device not in ("cpu", "gpu"):
        raise OSError(f"FELTSIGHT_DEVICE is {device!r}: choose cpu or gpu")
    if device == "cpu":
        return _CPU
    if gpus := [name for name in _GPUS if name in onnxruntime.get_available_providers()]:
        return gpus[0]
    raise OSError(
        "FELTSIGHT_DEVICE is gpu, but this ONNX Runtime supports none: "
        "install onnxruntime-gpu or onnxruntime-directml in place of onnxruntime"
    )


class Model:
    def __init__(
        self, name: str, directory: Path = MODEL_DIRECTORY, thread_count: int | None = None
    ) -> None:
        path = directory / f"{name}.onnx"
        weights = path.read_bytes()
        if compute_checksum(weights) != read_manifest(name, directory)["sha256"]:
            raise OSError(f"{path}: does not match its checksum; reinstall Feltsight")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count or _get_thread_count()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Memory plans are kept per input shape, and photos come in every shape.
        options.enable_mem_pattern = False
        provider = _get_provider()
        self._session = onnxruntime.InferenceSession(weights, options, [provider])
        if provider not in self._session.get_providers():
            raise OSError(
                f"FELTSIGHT_DEVICE is gpu, but {provider} did not start: check its driver"
            )

    @property
    def output_shapes(self) -> list[list[int | None]]:
        """The shape of each output, with None for a dynamic dimension."""
        return [
            [size if isinstance(size, int) else None for size in output.shape]
            for output in self._session.get_outputs()
        ]

    def __call__(self, images: NDArray[Any], **other_inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Return the outputs for uint8 BGR images shaped (count, height, width, channels)."""
        return list(self._session.run(None, {"images": images} | other_inputs))

    def run_in_batches(self, images: NDArray[Any], batch_size: int = 64) -> list[NDArray[Any]]:
        """Like a call, with bounded working memory."""
        batches = [self(images[n : n + batch_size]) for n in range(0, len(images), batch_size)]
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


@cache
def load_model(name: str) -> Model:
    return Model(name)


def load_all_models() -> None:
    for path in MODEL_DIRECTORY.glob("*.onnx"):
        load_model(path.stem)
