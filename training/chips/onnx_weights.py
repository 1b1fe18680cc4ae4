"""Restores a trainable network from its shipped ONNX file."""

from itertools import pairwise

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from models.runtime import MODEL_DIRECTORY
from training.chips.edge_network import EdgeNetwork
from training.chips.layers import Batch
from training.chips.wager_network import WagerNetwork


def _get_module_path(node_name: str) -> str:
    """From "/across/across.0/conv/Conv" to "across.0.conv"."""
    parts: list[str] = []
    for part in node_name.split("/")[1:-1]:
        if parts and part.split(".")[0] == parts[-1]:
            parts.pop()
        parts.append(part)
    return ".".join(parts)


def load_shipped_weights(network: WagerNetwork | EdgeNetwork, name: str, examples: Batch) -> None:
    """The export folded each batch normalisation into its convolution; `examples` unfold it."""
    graph = onnx.load(MODEL_DIRECTORY / f"{name}.onnx").graph
    tensors = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
    modules, state = list(network.named_modules()), network.state_dict()
    next_paths = {path: following for (path, _), (following, _) in pairwise(modules)}
    weights = {key: tensor for key, tensor in tensors.items() if key in state}
    for node in graph.node:
        path = _get_module_path(node.name)
        if node.op_type == "MatMul" and node.input[1] in tensors and f"{path}.weight" in state:
            weights[f"{path}.weight"] = tensors[node.input[1]].T
        elif node.op_type == "Conv" and node.input[1] not in state:
            weights[f"{path}.weight"], weights[f"{next_paths[path]}.bias"] = (
                tensors[key] for key in node.input[1:]
            )
    network.load_state_dict(state | weights)

    def unfold_normalisation(module: nn.Module, inputs: tuple[Tensor]) -> None:
        """Make `module` add its bias and no more, with the statistics of `inputs`."""
        assert isinstance(module, nn.BatchNorm2d)
        assert module.running_mean is not None
        assert module.running_var is not None
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        module.running_mean.copy_(mean)
        module.running_var.copy_(variance)
        module.weight.copy_((variance + module.eps).sqrt())
        module.bias.add_(mean)

    norms = (module for module in network.modules() if isinstance(module, nn.BatchNorm2d))
    hooks = [module.register_forward_pre_hook(unfold_normalisation) for module in norms]
    with torch.no_grad():
        network.eval().compute_losses(examples)
    for hook in hooks:
        hook.remove()
