"""A simulated table on which a test places items."""

import time
from dataclasses import replace

import numpy as np

from engine.registry import SHIPPED_RULES, load_rules
from simulator.rendering.raster import render_text_mask
from simulator.session import SimulatedSession
from vision.profile.schema import Profile
from vision.video.frame import Frame


class SimulatedTable:
    def __init__(self, seed, rules="straights"):
        self.session = SimulatedSession(load_rules(SHIPPED_RULES[rules]), seed, real_lenses=True)
        self.profile = Profile.model_validate(self.session.build_profile_settings(rules))
        self.zones, self.rng = self.session.zones, np.random.default_rng(seed)
        self.set_items([])

    def set_items(self, items):
        """Returns a frame from each camera."""
        for renderer in self.session.renderers:
            renderer.set_items(items)
        self.frames = [
            Frame.from_i420(n, 0, renderer.render_frame(0, ()))
            for n, renderer in enumerate(self.session.renderers)
        ]
        return self.frames

    def change_ranks(self, **glyphs):
        """Print some ranks of the deck as other letters."""
        for renderer in self.session.renderers:
            deck = renderer._assets.deck

            def rank_mask(rank, usual=deck.rank_mask):
                return render_text_mask(glyphs[rank]) if rank in glyphs else usual(rank)

            renderer._assets = replace(renderer._assets, deck=replace(deck, rank_mask=rank_mask))

    def stream_frames(self, cameras):
        """Repeat the current frames, as a substitute for live cameras."""
        while True:
            yield from self.frames[: len(cameras)]
            time.sleep(0.1)
