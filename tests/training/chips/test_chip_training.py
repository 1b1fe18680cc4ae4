"""The chip networks' training code agrees with the shipped models."""

import numpy as np
import pytest
import torch

from models.runtime import load_model
from training.chips.calibration import fit_weights
from training.chips.labelled_scenes import paint_scene
from training.chips.onnx_weights import load_shipped_weights
from training.chips.recipe import NETWORKS, draw_samples


@pytest.mark.parametrize("name", NETWORKS)
def test_restored_network_matches_its_shipped_model(name):
    batch = draw_samples(name, [*map(paint_scene, range(3))], 8, np.random.default_rng(0))
    network = NETWORKS[name][0]()
    load_shipped_weights(network, name, batch)
    inputs = {key: batch[key] for key in network.input_axes}
    with torch.no_grad():
        outputs = network(**inputs)
    expected = load_model(name)(**{key: tensor.numpy() for key, tensor in inputs.items()})[0]
    actual = outputs[0] if isinstance(outputs, tuple) else outputs
    assert actual.numpy() == pytest.approx(expected, abs=0.01)


def test_calibrator_recovers_the_slope_of_an_overconfident_logit():
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.uniform(-4, 10, 4000), np.zeros((4000, 2)), np.ones(4000)])
    is_right = rng.random(4000) < 1 / (1 + np.exp(-0.5 * features[:, 0]))
    assert fit_weights(features, is_right) == pytest.approx([0.5, 0, 0, 0], abs=0.1)
