"""Converts a trained network to ONNX."""

import copy
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor

from training.networks.base import Network
from vision.geometry import Array


class _CalibrationReader:
    def __init__(self, images: Tensor) -> None:
        self._batches = iter(torch.split(images, 32))

    def get_next(self) -> dict[str, Array] | None:
        return next(({"images": batch.numpy()} for batch in self._batches), None)


def _quantise_model(path: Path, examples: Tensor) -> None:
    """Make the inner convolutions 8-bit. The first one and the heads need their precision."""
    # Not before `models.runtime` has switched off its telemetry.
    from onnxruntime import quantization

    nodes = onnx.load(path).graph.node
    relus = {node.input[0]: node.name for node in nodes if node.op_type == "Relu"}
    inner = [node for node in nodes if node.op_type == "Conv" and node.output[0] in relus][1:]
    quantization.quantize_static(
        path,
        path,
        _CalibrationReader(examples),
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        # Full 8-bit weights overflow on processors without VNNI.
        reduce_range=True,
        nodes_to_quantize=[name for node in inner for name in (node.name, relus[node.output[0]])],
        extra_options={"CalibMovingAverage": True},
    )


def export_network(network: Network, examples: Tensor | None = None) -> bytes:
    """Return the ONNX model. Given `examples` of its input, it is quantised to 8 bits."""
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            (torch.zeros(2, *network.input_shape, 3, dtype=torch.uint8),),
            path := Path(directory) / "model.onnx",
            input_names=["images"],
            output_names=network.outputs,
            dynamic_axes=network.dynamic_axes | {name: {0: "count"} for name in network.outputs},
            opset_version=17,
            dynamo=False,
        )
        if examples is not None:
            _quantise_model(path, examples)
        return path.read_bytes()
