"""Works out from their images which of a profile's cameras recorded each file."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from vision.geometry import Array
from vision.profile.schema import Profile

_WIDTH_PX = 480
# Two images are of one view when their edges correlate this well. Cards and chips lower it.
_SAME_VIEW_CORRELATION = 0.5
# The given order stands unless another matches the profile this many times as well.
_MIN_SCORE_RATIO, _MIN_SCORE = 2.0, 0.1


def _extract_edges(luma: Array) -> Array:
    scale = _WIDTH_PX / luma.shape[1]
    image = cv2.resize(luma, None, None, scale, scale, cv2.INTER_AREA).astype(np.float32)
    # The limit keeps white cards from outweighing the print.
    edges = np.minimum(np.abs(image - cv2.blur(image, (5, 5))), 12)
    return np.asarray(cv2.GaussianBlur(edges, (0, 0), 1.2) - cv2.GaussianBlur(edges, (0, 0), 6))


def _correlate_edges(first: Array, second: Array) -> float:
    first, second = first[: len(second)], second[: len(first)]
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


def _render_expected_view(profile: Profile, camera_index: int) -> Array | None:
    """The calibration image, or else the zones' outlines, which usually follow the felt's print."""
    camera = profile.cameras[camera_index]
    if camera.reference_image is not None or camera.pose is None:
        return camera.reference_image
    image, pinhole = np.zeros(camera.pose.size_px[::-1], np.uint8), camera.pose.to_pinhole()
    outlines = [pinhole.project_points(zone.outline) for zone in profile.zones if zone.outline_mm]
    thickness = max(1, image.shape[1] // 640)
    points = [outline.round().clip(-1e5, 1e5).astype(np.int32) for outline in outlines]
    return np.asarray(cv2.polylines(image, points, True, (255,), thickness))


def group_by_view(images: Sequence[Array]) -> list[list[int]]:
    """Group the indices of luma `images` that show one view, in order of first appearance."""
    edges = [_extract_edges(image) for image in images]
    groups: list[list[int]] = []
    for index, own in enumerate(edges):
        scores = [max(_correlate_edges(own, edges[other]) for other in group) for group in groups]
        if max(scores, default=0) > _SAME_VIEW_CORRELATION:
            groups[int(np.argmax(scores))].append(index)
        else:
            groups.append([index])
    return groups


def _score_view(profile: Profile, camera_index: int, luma: Array) -> float:
    view = _render_expected_view(profile, camera_index)
    return 0 if view is None else _correlate_edges(_extract_edges(view), _extract_edges(luma))


def is_mirrored_view(profile: Profile, camera_index: int, luma: Array) -> bool:
    """Whether `luma` is the camera's view only once it is flipped from left to right."""
    given, flipped = (
        _score_view(profile, camera_index, each) for each in (luma, cv2.flip(luma, 1))
    )
    return flipped > max(_MIN_SCORE, _MIN_SCORE_RATIO * given)


def find_camera_order(profile: Profile, images: Sequence[Array]) -> tuple[int, ...]:
    """For each camera, the index of its luma image in `images`."""
    given_order = tuple(range(len(images)))
    views = [_render_expected_view(profile, index) for index in given_order]
    edges = [_extract_edges(image) for image in images]
    scores = np.array(
        [
            [0 if view is None else _correlate_edges(_extract_edges(view), own) for own in edges]
            for view in views
        ]
    )
    best = max(itertools.permutations(given_order), key=lambda o: scores[given_order, o].sum())
    moved = [camera for camera in given_order if best[camera] != camera]
    best_score, given_score = scores[moved, [best[c] for c in moved]], scores[moved, moved]
    is_better = moved and best_score.mean() > max(_MIN_SCORE, _MIN_SCORE_RATIO * given_score.mean())
    if not is_better:
        return given_order
    # On a symmetric table, one camera's mirrored image resembles the other camera's view.
    mirrored = [_score_view(profile, camera, cv2.flip(images[camera], 1)) for camera in moved]
    return best if best_score.mean() > np.mean(mirrored) else given_order
