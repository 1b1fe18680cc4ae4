"""Runs the recipes that make the shipped models."""

from collections.abc import Collection

from training import card_recipe
from training.chips import recipe as chip_recipe
from training.manifest import TrainingOptions

MODEL_NAMES = *card_recipe.NETWORKS, *chip_recipe.NETWORKS


def train_models(names: Collection[str], options: TrainingOptions) -> None:
    if card_names := [name for name in card_recipe.NETWORKS if name in names]:
        card_recipe.train_card_models(card_names, options)
    if chip_names := [name for name in chip_recipe.NETWORKS if name in names]:
        chip_recipe.train_chip_models(chip_names, options)
