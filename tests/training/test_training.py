import json

import numpy as np
import pytest

from models.runtime import Model
from models.tensor_layouts import CardOutput, IndexOutput, ObjectClass
from vision.crops import CARD_CROP_SHAPE, UNIT_CORNERS
from vision.detector import Detection, decode_card_corners, make_card_detection

torch = pytest.importorskip("torch", reason="the train extra is not installed")
CARD_MODELS = "--only", "locator", "--only", "outline", "--only", "index", "--only", "card"


def test_tiny_run_trains_exports_and_resumes(feltsight, tmp_path):
    output, work = tmp_path / "out", tmp_path / "work"
    arguments = "train", output, "--work", work, "--share", 0.0002
    assert "locator, step 2," in feltsight(*arguments, *CARD_MODELS).stderr
    [detections] = Model("locator", output)(np.zeros((1, 64, 96, 3), np.uint8))
    [outlines] = Model("outline", output)(np.zeros((1, 64, 96, 3), np.uint8))
    index, _ = Model("index", output)(np.zeros((3, 64, 48, 3), np.uint8))
    [card] = Model("card", output)(np.zeros((3, *CARD_CROP_SHAPE, 3), np.uint8))
    assert [each.shape for each in (detections, outlines, index, card)] == [
        (1, 4 + 5 + 6, 8 * 12),
        (1, 4 + 3 + 6, 8 * 12),
        (3, IndexOutput.WIDTH),
        (3, CardOutput.WIDTH),
    ]
    assert all(np.isfinite(each).all() for each in (detections, outlines, index, card))
    manifest = json.loads((output / "card.json").read_bytes())
    assert (manifest["seed"], manifest["training"]["steps"]) == (0, 2)
    assert {"commit", "data", "metrics"} <= manifest.keys()

    [path] = work.glob("card-*.pt")
    checkpoint = torch.load(path)
    checkpoint["run"]["progress"] = 0.5
    torch.save(checkpoint, path)
    arguments = "train", tmp_path / "resumed", *arguments[2:], "--only", "card"
    assert "card, step 3," in feltsight(*arguments).stderr
    muon, adam = torch.load(path)["optimisers"]
    assert (adam["state"][0]["step"], "momentum" in muon["state"][0]) == (3, True)


@pytest.mark.parametrize("seed", range(5))
def test_card_corners_survive_the_keypoint_encoding(seed):
    from training.networks.detector import _encode_card_sides

    sides = np.random.default_rng(seed).normal(0, 60, (2, 2))
    size_px = np.sqrt(abs(np.linalg.det(sides)) * 88 / 63)
    centre = np.array([200.0, 100])
    keypoints = centre + _encode_card_sides(torch.from_numpy(sides)).numpy()
    corners = decode_card_corners(Detection(ObjectClass.FACE, 1, centre, size_px, keypoints))
    expected = centre + UNIT_CORNERS @ sides
    assert np.array(sorted(corners.tolist())) == pytest.approx(np.array(sorted(expected.tolist())))
    assert make_card_detection(ObjectClass.FACE, 1, corners).keypoints_px == pytest.approx(
        keypoints
    )
