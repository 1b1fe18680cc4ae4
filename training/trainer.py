"""Optimises one network on a replay buffer of its most recent samples."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from training.networks.base import Batch, Network

_GPU_MEMORY_FRACTION = 0.2
_CPU_MEMORY_BYTES = 1e9
_MOMENTUM = 0.93
_WEIGHT_DECAY = 0.1


def _orthogonalise_gradient(gradient: Tensor) -> Tensor:
    """Return Muon's update, scaled like AdamW's."""
    matrix = gradient.flatten(1)
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        blend = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, blend, matrix, beta=3.4445)
    return torch.reshape(matrix * (0.2 * max(matrix.shape) ** 0.5), gradient.shape)


class _Muon(torch.optim.Optimizer):
    """`torch.optim.Muon` takes no convolution weights, and needs bfloat16, which many CPUs lack."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0})

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        [group] = self.param_groups
        with torch.no_grad():
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                update = _orthogonalise_gradient(weight.grad.lerp(momentum, _MOMENTUM))
                weight.sub_(update.add_(weight, alpha=_WEIGHT_DECAY), alpha=group["lr"])


class ReplayBuffer:
    """The newest samples, as many as fit on the device. Each is drawn several times."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._capacity = device, 0
        self._fields: Batch = {}
        self.sample_count = 0

    def add_samples(self, samples: Batch) -> None:
        new = {key: field.to(self._device, non_blocking=True) for key, field in samples.items()}
        if not self._fields:
            memory_bytes = (
                _GPU_MEMORY_FRACTION * torch.cuda.mem_get_info()[1]
                if self._device.type == "cuda"
                else _CPU_MEMORY_BYTES
            )
            self._capacity = int(memory_bytes / sum(field[0].nbytes for field in new.values()))
            self._fields = {
                key: f.new_empty(self._capacity, *f.shape[1:]) for key, f in new.items()
            }
        end = self.sample_count + len(new["images"])
        rows = torch.arange(self.sample_count, end, device=self._device) % self._capacity
        for key, field in new.items():
            self._fields[key][rows] = field
        self.sample_count = end

    def draw_batch(self, count: int) -> Batch:
        rows = torch.randint(min(self.sample_count, self._capacity), (count,), device=self._device)
        return {key: field[rows] for key, field in self._fields.items()}


class Trainer:
    def __init__(self, network: Network, batch_size: int) -> None:
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.network, self.batch_size, self.step_count = network.to(device), batch_size, 0
        network.to(memory_format=torch.channels_last).train()
        # Muon trains the hidden layers, which are those without a bias; AdamW trains the rest.
        layers = [m for m in network.modules() if isinstance(m, nn.Conv2d | nn.Linear)]
        hidden = [m.weight for m in layers if m.bias is None and m.weight[0].numel() >= 64]
        others = [p for p in network.parameters() if all(p is not weight for weight in hidden)]
        self._optimisers = (
            _Muon(hidden),
            torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0),
        )
        self.buffer = ReplayBuffer(device)
        self._mean_losses: dict[str, Tensor] = {}

    def state_dict(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "step_count": self.step_count,
            "batch_size": self.batch_size,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        for optimiser, optimiser_state in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(optimiser_state)
        self.step_count = state["step_count"]

    def describe_progress(self) -> str:
        means = (f"{name} {mean:.4f}" for name, mean in self._mean_losses.items())
        return f"step {self.step_count}, {self.buffer.sample_count} samples: {', '.join(means)}"

    def take_step(self, learning_rate: float) -> None:
        self.network.zero_grad()
        losses = self.network.compute_losses(self.buffer.draw_batch(self.batch_size))
        torch.autograd.backward(torch.stack(list(losses.values())).sum())
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
            optimiser.step()
        self.step_count += 1
        for name, loss in losses.items():
            self._mean_losses[name] = (
                self._mean_losses.get(name, loss).detach().lerp(loss.detach(), 0.01)
            )
