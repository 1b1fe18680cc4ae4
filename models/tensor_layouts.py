"""Layouts of the networks' input and output tensors, shared by training and inference."""

from enum import IntEnum

RANKS = "23456789TJQKA"
SUITS = "cdhs"
JOKER = "joker"
UNKNOWN_GLYPH = "?"
# What an index may show for its rank. Cyrillic letters that look Latin are the Latin ones here.
GLYPHS = (*"23456789", "10", *"JQKA1BDHRTVД", JOKER, UNKNOWN_GLYPH)
# The glyphs of the jack, queen, king and ace. Many French decks have an A for the ace too.
RANK_LETTERS = {
    "english": "JQKA",
    "french": "VDR1",
    "german": "BDKA",
    "dutch": "BVHA",
    "russian": "BДKT",
}
# Hue in degrees, saturation and value of what each plain colour name covers, under white light.
CHIP_HSV = {
    "white": ((20, 250), (0, 0.1), (0.84, 1)),
    "red": ((346, 375), (0.58, 0.95), (0.45, 0.95)),
    "blue": ((195, 235), (0.45, 1), (0.35, 0.92)),
    "green": ((105, 185), (0.5, 1), (0.28, 0.72)),
    "black": ((180, 400), (0, 0.42), (0.06, 0.24)),
    "purple": ((255, 300), (0.35, 0.8), (0.35, 0.75)),
    "orange": ((23, 35), (0.7, 0.98), (0.85, 1)),
    "yellow": ((42, 60), (0.45, 0.95), (0.78, 1)),
    "pink": ((315, 348), (0.28, 0.6), (0.85, 1)),
    "grey": ((20, 250), (0, 0.1), (0.42, 0.56)),
    "brown": ((15, 32), (0.5, 0.8), (0.3, 0.48)),
}
CHIP_COLOURS = tuple(CHIP_HSV)


class ObjectClass(IntEnum):
    """The detectors' classes. Each detection has a square box and two keypoints."""

    INDEX = 0  # keypoints: top of the rank, bottom of the suit
    COVERED_INDEX = 1  # a face-up card's corner whose index lies under something
    BACK = 2
    CUT_CARD = 3
    STACK = 4  # keypoints: centre of the top face, centre of the base
    FACE = 5  # a whole face-up card


# The classes of the `locator` model. Its backs only corroborate those of the `outline` model.
LOCATOR_CLASSES = tuple(ObjectClass)[: ObjectClass.FACE]
# The classes of the `outline` model: whole cards, whose keypoints encode their sides.
CARD_CLASSES = ObjectClass.FACE, ObjectClass.BACK, ObjectClass.CUT_CARD
CARD_SIDE_SCALE = 0.3
# The `outline` model works at this fraction of the scale that suits the `locator` model.
OUTLINE_SCALE = 0.56
DETECTOR_STRIDE = 16
# A box's side, as a fraction of an index's height, a card's length or a chip's diameter.
BOX_FRACTION = {
    ObjectClass.INDEX: 0.7,
    ObjectClass.COVERED_INDEX: 0.7,
    ObjectClass.BACK: 0.3,
    ObjectClass.CUT_CARD: 0.3,
    ObjectClass.STACK: 0.5,
    ObjectClass.FACE: 0.3,
}


class IndexOutput:
    """Columns of the index classifier's output. Points are in the crop's frame."""

    GLYPH = slice(0, len(GLYPHS))  # logits, given an index that is not mirrored
    SUIT = slice(GLYPH.stop, GLYPH.stop + len(SUITS))
    IS_INDEX = SUIT.stop  # logit
    MIRRORED = IS_INDEX + 1  # logit, under MIRRORED_PRIOR
    RIGHT_HAND = IS_INDEX + 2  # logit: the upright card has this index at its top right
    VISIBLE = IS_INDEX + 3  # logit: the visible fraction of the rank or the suit, whichever is less
    # The index's top and bottom, its x axis (a vector), the card's corner and the card's centre.
    POINTS = slice(VISIBLE + 1, VISIBLE + 11)
    WIDTH = POINTS.stop
    FEATURES = 256  # width of the second output, the last hidden layer
    MIRRORED_PRIOR = 0.12  # the fraction of training samples that are mirrored


class CardOutput:
    """Columns of the card classifier's output."""

    KIND = slice(0, len(CARD_CLASSES) + 1)  # logits of CARD_CLASSES, then of anything else
    RANK = slice(KIND.stop, KIND.stop + len(RANKS) + 1)  # logits of RANKS, then of the joker
    SUIT = slice(RANK.stop, RANK.stop + len(SUITS))
    VISIBLE = SUIT.stop  # logit: the visible fraction of the card
    SIDEWAYS = VISIBLE + 1  # logit: the card's long sides run across the crop
    # From each corner of the crop's frame to the card's, clockwise from top left, in OFFSET_UNIT.
    CORNER_OFFSETS = slice(SIDEWAYS + 1, SIDEWAYS + 9)
    WIDTH = CORNER_OFFSETS.stop
    OFFSET_UNIT = 0.1  # of the frame's side


class StackOutput:
    """The stack reader's outputs: channels of `rows`, one for every two of the crop's, and `whole`.

    Lengths are in the crop's frame, in diameters. Colours are BGR, 0 to 1, as a chip's top face
    would be pictured there; each comes with the log of how far out it is likely to be.
    """

    EDGE = slice(0, 2)  # logits: a chip's edge is centred on the upper, the lower row of the crop
    BASE = slice(2, 4)  # logits, against all other rows: the bottom chip's edge is there
    SHIFT = 4  # how far to the right this chip lies
    NAME = slice(5, 5 + len(CHIP_COLOURS))
    BODY = slice(NAME.stop, NAME.stop + 3)
    SPOTS = slice(BODY.stop, BODY.stop + 3)  # the mean of its edge spots' colours
    BODY_LOG_SPREAD = slice(SPOTS.stop, SPOTS.stop + 2)  # in brightness, and in hue
    SPOTS_LOG_SPREAD = slice(BODY_LOG_SPREAD.stop, BODY_LOG_SPREAD.stop + 2)
    COLOURS = (BODY, BODY_LOG_SPREAD), (SPOTS, SPOTS_LOG_SPREAD)
    ROW_WIDTH = SPOTS_LOG_SPREAD.stop

    IS_STACK = 0  # logit
    HIDDEN = 1  # logit: some chip's edge cannot be seen
    CENTRE = slice(2, 4)  # of the top face
    LOG_DIAMETER = 4
    FLATNESS = 5  # how much rounder the chips look than the crop took them to be
    PITCH = 6  # tenths of a diameter from one edge to the next
    COUNT_LOG_SPREAD = 7  # the scale of a logistic distribution around COUNT
    COUNT = 8
    WHOLE_WIDTH = 9


class WagerOutput:
    """The wager reader's outputs: channels of `rows`, one for each of the crop's, and `whole`.

    Its third output, `kinds`, has logits for each row: of each chip in the palette, and then of a
    stranger. Lengths across are in diameters, and lengths down in chips.
    """

    EDGE = 0  # logit: a chip's edge is centred on this row
    MARK = 1  # logit: this row is marked, where each chip has one unbroken run of marks
    BASE = 2  # logit, against all other rows: the bottom chip's edge is here
    SHIFT = 3  # how far across this chip lies
    ROW_WIDTH = 4

    IS_STACK = 0  # logit
    HIDDEN = 1  # logit: some chip's edge cannot be seen
    CENTRE = slice(2, 4)  # of the top face: across and down from where the crop took it to be
    # Learning to count a stack as a whole helps the reader, but the marks are the better count.
    COUNT_LOG_SPREAD = 4  # the scale of a logistic distribution around COUNT
    COUNT = 5
    WHOLE_WIDTH = 6


class EdgeOutput:
    """Channels of the edge counter's output, which has a row for each of the crop's."""

    EDGE = 0  # logit: what shows of a chip's edge is centred on this row
    MARK = 1  # logit: this row is marked, where each chip has one unbroken run of marks
    SHOWN = 2  # the share of that edge's height which the chip on top of it leaves in sight
    WIDTH = 3


class PaletteInput:
    """What the wager reader is told of each chip: three rows of three. Colours are BGR, to 255."""

    BODY = 0
    SPOTS = 1  # the mean of its edge spots' colours
    FLAGS = 2  # whether it is in use, whether its spots are known, and whether its body was seen
