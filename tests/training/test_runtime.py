import pytest

from models.runtime import Model


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("FELTSIGHT_DEVICE", "GPU", "supports none"),
        ("FELTSIGHT_DEVICE", "npu", "choose cpu or gpu"),
        ("FELTSIGHT_THREADS", "0", "a whole number"),
        ("FELTSIGHT_THREADS", "two", "a whole number"),
    ],
)
def test_invalid_runtime_setting_is_rejected(monkeypatch, setting, value, message):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    monkeypatch.setenv(setting, value)
    with pytest.raises(OSError, match=message):
        Model("index")
