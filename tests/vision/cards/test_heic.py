import numpy as np
import pillow_heif
import pytest
from PIL import Image

from engine.errors import InputError
from vision.video.frame import load_photo


def save_heic(path, mode="RGB", orientation=1):
    pixels = np.zeros((64, 96, 3), np.uint8)
    pixels[:32, :48] = 255, 0, 0
    exif = Image.Exif()
    exif[0x0112] = orientation
    pillow_heif.from_pillow(Image.fromarray(pixels).convert(mode)).save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize(
    ("mode", "expected"), [("RGB", (0, 0, 255)), ("RGBA", (0, 0, 255)), ("L", (76, 76, 76))]
)
def test_heic_photo_is_loaded_as_bgr(tmp_path, mode, expected):
    image = load_photo(save_heic(tmp_path / "café.HEIC", mode))
    assert image.shape == (64, 96, 3)
    assert image[10, 10].tolist() == pytest.approx(expected, abs=6)


def test_heic_orientation_is_applied(tmp_path):
    image = load_photo(save_heic(tmp_path / "portrait.heic", orientation=6))
    assert image.shape == (96, 64, 3)
    assert image[10, -10, 2] > 240


def test_truncated_heic_is_rejected(tmp_path):
    path = save_heic(tmp_path / "cut.heic")
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(InputError, match="damaged"):
        load_photo(path)
