"""Fonts, card artwork and photographs from Debian packages. No photo of a real card is used."""

import subprocess
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import platformdirs
from PIL import Image, ImageDraw, ImageFont

from engine.errors import InputError
from engine.settings_files import write_atomic
from models.tensor_layouts import JOKER, RANKS, SUITS
from simulator.rendering.raster import crop_to_content, resize_image
from vision.geometry import Array

_FONT_DIRECTORIES = Path("/usr/share/fonts"), Path("/usr/share/texmf/fonts")
_DECKS = Path("/usr/share/aisleriot/cards")
_PHOTOS = Path("/usr/share/backgrounds/mate/nature")
_OBJECTS = Path("/usr/share/tuxpaint/stamps")

RANK_FONTS = (
    "RobotoSlab-Bold.otf", "RobotoSlab-Regular.otf", "RobotoSlab-Light.otf",
    "texgyrebonum-bold.otf", "texgyrebonum-regular.otf", "texgyreschola-bold.otf",
    "texgyreschola-regular.otf", "texgyretermes-bold.otf", "texgyrepagella-bold.otf",
    "texgyreheroscn-bold.otf", "texgyreheroscn-regular.otf", "texgyreheros-regular.otf",
    "texgyreadventor-bold.otf", "texgyrecursor-bold.otf", "RobotoCondensed-Bold.ttf",
    "RobotoCondensed-Regular.ttf", "OpenSans-CondBold.ttf", "OpenSans-Semibold.ttf",
    "DejaVuSerif-Bold.ttf", "DejaVuSerifCondensed.ttf", "DejaVuSansCondensed-Bold.ttf",
    "DejaVuSansMono.ttf", "FreeSerifBold.ttf", "LiberationSerif-Regular.ttf",
    "LiberationMono-Bold.ttf", "PTF75F.ttf", "PTZ55F.ttf", "PTM75F.ttf", "CharisSIL-Bold.ttf",
    "CharisSIL-Regular.ttf", "LeagueSpartan-Medium.otf", "LinLibertine_RB.otf",
)  # fmt: skip
PIP_FONTS = ("DejaVuSans.ttf", "FreeSerif.ttf", "LiberationSans-Regular.ttf", "Symbola_hint.ttf")
CYRILLIC_FONTS = tuple(
    font for font in RANK_FONTS if not font.startswith(("texgyre", "LeagueSpartan"))
)
# Each deck's language. The first five have the Anglo-American court figures.
DECK_LANGUAGES = dict.fromkeys((
    "anglo", "anglo_bitmap", "anglo_modern", "anglo_poker", "gnomangelo", "atlasnye", "bellot",
    "dondorf", "neoclassical", "orell", "paris", "plastic", "tigullio",
), "english") | {
    "ancient_french": "french", "berlin": "german", "lattmann": "german", "rheinland": "german",
    "slavic_costumes": "russian",
}  # fmt: skip
PUBLISHED_DECKS = tuple(DECK_LANGUAGES)
# The decks whose indices stand clear of their pips, so that the ranks can be cut out.
LETTERED_DECKS = ("anglo", "anglo_modern", "anglo_poker", "plastic", "neoclassical")
_CARD_PX = 252, 368
_OUTLINE_PX = 5  # the decks draw a black line around each card
_OBJECT_PX = 192


class MissingAssetError(InputError):
    def __init__(self, what: object) -> None:
        super().__init__(f"training needs {what}: install the packages in training/packages.txt")


@cache
def _load_font(name: str) -> ImageFont.FreeTypeFont:
    path = next((path for directory in _FONT_DIRECTORIES for path in directory.rglob(name)), None)
    if path is None:
        raise MissingAssetError(f"the font {name}")
    return ImageFont.truetype(path, 96)


@cache
def render_text_mask(font: str, text: str) -> Array:
    sheet = Image.new("L", (110 * len(text) + 60, 200))
    ImageDraw.Draw(sheet).text((30, 140), text, 255, _load_font(font), anchor="ls")
    return crop_to_content(np.array(sheet))


@cache
def _render_deck_sheet(deck: str) -> Array:
    """Return a deck's 13 by 5 cards. Rendering takes seconds, so the result is kept on disk."""
    cached = platformdirs.user_cache_path("feltsight", ensure_exists=True) / f"{deck}.png"
    if not cached.exists():
        path = _DECKS / f"{deck}.svgz"
        if not path.exists():
            raise MissingAssetError(path)
        size = ["-w", str(_CARD_PX[0] * 13), "-h", str(_CARD_PX[1] * 5)]
        command = ["rsvg-convert", "-b", "white", *size, str(path)]
        write_atomic(cached, subprocess.run(command, check=True, capture_output=True).stdout)
    return np.asarray(cv2.imread(cached))


def _crop_cell(deck: str, row: int, column: int) -> Array:
    width, height = _CARD_PX
    sheet = _render_deck_sheet(deck)
    return sheet[row * height : (row + 1) * height, column * width : (column + 1) * width]


def _crop_card(deck: str, card: str) -> Array:
    if card == JOKER:
        return _crop_cell(deck, 4, 1)
    return _crop_cell(deck, SUITS.index(card[1]), (RANKS.index(card[0]) + 1) % 13)


def load_published_card(deck: str, card: str) -> Array:
    return _crop_card(deck, card)[_OUTLINE_PX:-_OUTLINE_PX, _OUTLINE_PX:-_OUTLINE_PX]


def load_published_back(deck: str) -> Array:
    """Return a deck's back without its border."""
    return _crop_cell(deck, 4, 2)[20:-20, 20:-20]


@cache
def measure_published_index(deck: str) -> Array:
    """Return x, y, width and height of the rank and of the suit, as fractions of the card."""
    card = load_published_card(deck, "3h")
    is_red = cv2.subtract(card[:130, :70, 2], card[:130, :70, 1]) > 50
    boxes = cv2.connectedComponentsWithStats(is_red.astype(np.uint8))[2][1:]
    largest = boxes[np.argsort(-boxes[:, cv2.CC_STAT_AREA])[:2], :4]
    return np.asarray(largest[np.argsort(largest[:, 1])] / np.tile(card.shape[1::-1], 2))


@cache
def load_court_image(deck: str, card: str) -> Array:
    """A court card's artwork without its indices, on white."""
    image = _crop_card(deck, card)[36:-36, 50:-50]
    return cv2.convertScaleAbs(image, alpha=255 / np.percentile(image, 97))


def _find_components(cell: Array) -> tuple[Array, Array, Array]:
    ink = cv2.normalize(255 - cell.min(2), np.empty(0), -30, 300, cv2.NORM_MINMAX)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((ink > 110).astype(np.uint8))
    return ink, labels, stats


def _keep_components(ink: Array, labels: Array, selected: Array) -> Array:
    return crop_to_content(
        ink * cv2.dilate(np.isin(labels, selected).astype(np.uint8), np.ones((3, 3)))
    )


@cache
def load_deck_pip(deck: str, suit: str) -> Array:
    ink, labels, stats = _find_components(_crop_card(deck, "2" + suit)[15:170, 70:-70])
    return _keep_components(ink, labels, 1 + stats[1:, cv2.CC_STAT_AREA].argmax(0, keepdims=True))


@cache
def load_deck_rank(deck: str, rank: str) -> Array:
    ink, labels, stats = _find_components(_crop_card(deck, rank + "h")[:110, :70])
    x, y, width, height, _ = stats.T
    found = (x > 0) & (x < 36) & (y > 3) & (y < 32) & (height > 22) & (height < 60) & (width < 50)
    return _keep_components(ink, labels, np.flatnonzero(found))


@cache
def load_photographs() -> list[Array]:
    paths = sorted(_PHOTOS.glob("*.jpg"))
    if not paths:
        raise MissingAssetError(_PHOTOS)
    return [resize_image(np.asarray(cv2.imread(str(path))), 1000, 640) for path in paths]


def _load_cutouts(paths: list[Path]) -> list[Array]:
    images = [np.asarray(cv2.imread(path, cv2.IMREAD_UNCHANGED)) for path in sorted(paths)]
    cutouts = [
        resize_image(image, *np.multiply(image.shape[1::-1], min(1, _OBJECT_PX / max(image.shape))))
        for image in images
        if image.dtype == np.uint8 and image.shape[2:] == (4,)
    ]
    if not cutouts:
        raise MissingAssetError(_OBJECTS)
    return cutouts


@cache
def load_objects() -> list[Array]:
    """Return BGRA photographs and drawings of animals, food, tools, signs and vehicles."""
    return _load_cutouts([p for p in _OBJECTS.rglob("*.png") if "alphabets" not in p.parts])


@cache
def load_coins() -> list[Array]:
    """Return BGRA photographs of coins and banknotes."""
    return _load_cutouts(list((_OBJECTS / "symbols" / "money").rglob("*.png")))
