import pytest

from models.runtime import MODEL_DIRECTORY, read_manifest
from training.manifest import ModelRegressionError, publish_model

WEIGHTS = (MODEL_DIRECTORY / "index.onnx").read_bytes()


def publish(directory, seed, new_error, old_error):
    errors = iter([new_error, old_error])
    publish_model("index", WEIGHTS, directory, {"seed": seed}, lambda _: {"error": next(errors)})


@pytest.mark.parametrize("error", [0.3, float("nan")])
def test_worse_model_does_not_replace_the_existing_one(tmp_path, error):
    publish(tmp_path, 1, 0.2, 0.1)
    with pytest.raises(ModelRegressionError, match="index: not exported"):
        publish(tmp_path, 2, error, 0.2)
    assert read_manifest("index", tmp_path)["seed"] == 1
    publish(tmp_path, 3, 0.1, 0.2)
    manifest = read_manifest("index", tmp_path)
    assert (manifest["seed"], manifest["previous_metrics"]) == (3, {"error": 0.2})
