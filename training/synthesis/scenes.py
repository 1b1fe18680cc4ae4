"""A labelled scene, and the canvas on which it is rendered."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from models.tensor_layouts import ObjectClass
from simulator.rendering.arms import ARM_SIZE_MM, SKIN_TONES, draw_arm
from simulator.rendering.raster import Sprite, project_texture
from training.synthesis.backgrounds import random_colour, random_surface
from training.synthesis.camera_effects import photograph_scene
from training.synthesis.typefaces import choose_one
from vision.geometry import Array, Pinhole, rectangle_corners, similarity_matrix, transform_points

SCENE_PX = 256
LIMIT_PX = SCENE_PX, SCENE_PX
BOX_SAMPLES = np.dstack(
    np.meshgrid(np.linspace(-0.42, 0.42, 7), np.linspace(-0.42, 0.42, 5))
).reshape(-1, 2)
_MIN_DEPTH_MM = 60


@dataclass(frozen=True, eq=False)
class IndexLabel:
    card: str
    glyph: str  # the text printed for its rank
    frame: Array
    is_right_hand: bool
    visible_fraction: float
    corner_px: Array
    centre_px: Array


@dataclass(frozen=True, eq=False)
class CardLabel:
    """A whole card. `frame` maps the unit square around the origin to its outline."""

    object_class: ObjectClass
    card: str  # meaningful for a face only
    frame: Array
    visible_fraction: float


@dataclass(frozen=True, eq=False)
class ObjectLabel:
    """Ground truth for the detector. A card's keypoints are its centre plus each of its sides."""

    object_class: ObjectClass
    centre_px: Array
    size_px: float
    keypoints_px: Array


@dataclass(eq=False)
class TrainingScene:
    image: Array
    objects: list[ObjectLabel] = field(default_factory=list)
    indices: list[IndexLabel] = field(default_factory=list)
    cards: list[CardLabel] = field(default_factory=list)
    distractor_frames: list[Array] = field(default_factory=list)  # like a CardLabel's


class SceneCanvas:
    """A scene being rendered, with a record of which object is visible at each pixel."""

    def __init__(
        self,
        rng: np.random.Generator,
        px_per_mm: float,
        elevation_deg: float,
        roll_rad: float,
        distance_mm: float | None = None,
        stretch_probability: float = 0.3,
        surface: Array | None = None,
    ) -> None:
        self.rng, self.px_per_mm = rng, px_per_mm
        distance = distance_mm or max(rng.uniform(250, 1400), 420 / px_per_mm)
        stretch = np.exp(rng.uniform(-0.2, 0.2)) if rng.random() < stretch_probability else 1.0
        # Objects far from the optical axis appear skewed.
        skew = rng.normal(0, 0.12) if rng.random() < stretch_probability / 2 else 0
        focal, middle = px_per_mm * distance, SCENE_PX / 2
        intrinsics = np.array(
            [[focal * stretch, 0, middle], [focal * skew, focal / stretch, middle], [0, 0, 1]]
        )
        self.camera = Pinhole.from_target(
            intrinsics, (0, 0), distance, np.radians(elevation_deg), roll_rad
        )
        self.image = random_surface(rng, SCENE_PX) if surface is None else surface
        self.scene = TrainingScene(self.image)
        self.labellers: list[partial[None]] = []
        self._object_ids = np.zeros(LIMIT_PX, np.uint8)
        self._object_count = 0

    def random_position(self, margin_px: float = 24) -> Array:
        """Return a point of the table, in millimetres, that is in view."""
        position_px = self.rng.uniform(margin_px, SCENE_PX - margin_px, 2)
        position_mm = transform_points(np.linalg.inv(self.camera.plane_homography()), position_px)
        limit_mm = 1.5 * SCENE_PX / self.px_per_mm
        return np.asarray(np.clip(position_mm, -limit_mm, limit_mm))

    def is_in_front(self, placement: Array, size_mm: tuple[float, float]) -> bool:
        """Whether a rectangle on the table lies wholly in front of the camera."""
        depth_row = self.camera.plane_homography()[2] @ placement
        return bool(
            (rectangle_corners(*size_mm) @ depth_row[:2]).min() + depth_row[2] > _MIN_DEPTH_MM
        )

    def add_distractor(self, to_px: Array, size_mm: tuple[float, float]) -> None:
        """Record a rectangle that a detector could take for a card."""
        self.scene.distractor_frames.append(to_px @ np.diag([*size_mm, 1]))

    def paint_sprite(self, sprite: Sprite) -> int:
        """Draw `sprite` and return its object id."""
        self._object_count += 1
        sprite.draw_onto(self.image)
        rows, columns, *own = sprite.compute_overlap(self.image.shape)
        self._object_ids[rows, columns][sprite.alpha[tuple(own)] > 127] = self._object_count
        return self._object_count

    def get_visible_fraction(self, object_id: int, points_px: Array) -> float:
        """Return the fraction of `points_px` at which an object is visible."""
        x, y = np.round(points_px).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < SCENE_PX) & (y < SCENE_PX)
        return float(np.count_nonzero(self._object_ids[y[inside], x[inside]] == object_id) / len(x))

    def _draw_arm(self) -> None:
        rng = self.rng
        arm = draw_arm(choose_one(rng, SKIN_TONES), random_colour(rng), rng)
        placement = similarity_matrix(self.random_position(0), rng.uniform(0, 7))
        placement = placement @ similarity_matrix((0, rng.uniform(200, 400)))
        to_px, shadow = self.camera.plane_homography() @ placement, (rng.normal(0, 4, 2), 5, 0.3)
        self.paint_sprite(project_texture(arm, ARM_SIZE_MM, to_px, LIMIT_PX, shadow))

    def finish_scene(self, max_blur_px: float, is_fixed_camera: bool = False) -> TrainingScene:
        if self.rng.random() < 0.1:
            self._draw_arm()
        for add_label in self.labellers:
            add_label()
        self.scene.image = photograph_scene(self.image, self.rng, max_blur_px, is_fixed_camera)
        return self.scene
