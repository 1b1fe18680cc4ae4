import numpy as np
import pytest

from vision.crops import ImagePyramid, make_card_frame, make_index_frame


def test_index_crop_maps_the_top_of_the_index_to_a_fixed_pixel():
    image = np.zeros((200, 200, 3), np.uint8)
    image[98:103, 78:83] = 255
    top = np.array([80.0, 100])
    crop = ImagePyramid(image).crop_index(make_index_frame(top, top + np.array([34, 0])))
    assert np.argwhere(crop[..., 0] > 100).mean(0) == pytest.approx([11.5, 23.5], abs=0.6)


@pytest.mark.parametrize("scale", [1, 5])
def test_card_crop_centres_the_card_at_any_size(scale):
    image = np.zeros((800, 800, 3), np.uint8)
    image[100 : 100 + 88 * scale, 200 : 200 + 63 * scale] = 255
    corners = np.array([[0, 0], [63, 0], [63, 88], [0, 88]]) * scale + (199.5, 99.5)
    crop = ImagePyramid(image).crop_card(make_card_frame(corners))
    white = np.argwhere(crop[..., 0] > 128)
    assert [*white.min(0), *white.max(0)] == [10, 8, 101, 71]
