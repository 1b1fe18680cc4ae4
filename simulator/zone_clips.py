"""Short clips of a single zone, for measuring the readers over many hands and wagers."""

from collections.abc import Iterator, Sequence

import numpy as np

from rounds.layout_template import CARD_ZONE_MM, SPOT_MM
from simulator.camera_renderer import CameraRenderer, SceneAssets
from simulator.rendering.cards import DeckDesign
from simulator.scene_timeline import SceneItem
from simulator.table_layout import ZoneGeometry, build_profile_settings, render_felt
from simulator.test_assets import FELTS, generate_deck_design, render_back_pattern
from vision.geometry import Pinhole, similarity_matrix
from vision.profile.schema import Profile, ZoneKey
from vision.readings import ZoneReading
from vision.video.frame import Frame
from vision.zones.tracker import CameraZoneTracker

_DISTANCE_MM = 2400
_FPS = 30


class ZoneClip:
    """One camera on one zone, a hand's or a wager's, with its own felt, light and deck."""

    def __init__(
        self,
        zone: ZoneKey,
        px_per_mm: float,
        elevation_deg: float,
        rng: np.random.Generator,
        deck: DeckDesign | None = None,
    ) -> None:
        shape, caption = (
            (CARD_ZONE_MM, "DEALER") if zone.for_cards else (SPOT_MM, zone.holds.upper())
        )
        self.zone = ZoneGeometry(
            similarity_matrix((0, 300), rng.uniform(-0.5, 0.5)), shape, caption
        )
        self.deck = deck or generate_deck_design(rng)
        depth_mm = 20 + 150 * np.sin(np.radians(elevation_deg))
        reach_mm = (190, depth_mm) if zone.for_cards else (130, 130)
        width, height = size = (
            2 * round(px_per_mm * reach_mm[0]),
            2 * round(px_per_mm * reach_mm[1]),
        )
        focal = px_per_mm * _DISTANCE_MM
        intrinsics = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
        self.camera = camera = Pinhole.from_target(
            intrinsics, self.zone.centre, _DISTANCE_MM, np.radians(elevation_deg)
        )
        felt = render_felt({zone: self.zone}, "Feltsight", FELTS[rng.integers(len(FELTS))], rng)
        self.renderer = CameraRenderer(
            camera, size, SceneAssets(felt, self.deck, render_back_pattern((45, 35, 170)), ()), rng
        )
        self.profile = Profile.model_validate(
            build_profile_settings({zone: self.zone}, [camera], size, "")
        )
        self._frame_count = 0
        self._tracker = CameraZoneTracker(self.profile, 0)

    def render_frames(self, items: Sequence[SceneItem]) -> Iterator[Frame]:
        """Yield half a second of frames with only `items` in the zone."""
        self.renderer.set_items(items)
        for _ in range(_FPS // 2):
            self._frame_count += 1
            yield Frame.from_i420(0, self._frame_count / _FPS, self.renderer.render_frame(0, ()))

    def read_items(self, items: Sequence[SceneItem]) -> ZoneReading:
        """Return the tracker's first reading of `items`."""
        list(self._tracker.invalidate_readings(0))
        observations = (
            observation
            for frame in self.render_frames(items)
            for observation in self._tracker.process_frame(frame)
        )
        return next(observation.reading for observation in observations if observation.reading)

    def learn_background(self) -> None:
        """Show the tracker the empty zone, as at a table before the first bet."""
        for frame in self.render_frames([]):
            list(self._tracker.process_frame(frame))
