"""Wizard page that checks how the casino's deck is read, and adapts the classifier to it."""

from functools import partial

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPaintEvent
from PyQt6.QtWidgets import QWidget

from calibration.acceptance import AcceptanceCheck
from calibration.deck_sampling import AdaptationResult, DeckSpread, adapt_to_deck, capture_spread
from calibration.wizard.base_page import UiCallback, WizardContext, WizardPage
from engine.cards import DECK, format_card
from rounds.layout_template import DECK_ROWS
from vision.cards.deck_adaptation import find_deck_error
from vision.profile.deck import Deck
from widgets import theme
from widgets.forms import create_column, create_label
from widgets.theme import create_painter, draw_panel, draw_text, get_subrect

_MAX_SPREADS = 8
_RED_INK = QColor("#8c0010")


class _DeckDiagram(QWidget):
    """Shows the deck's arrangement, coloured by each card's result once there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.spread: DeckSpread | None = None
        self.setFixedHeight(176)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        good = self.spread.confirmed_cards if self.spread else set()
        with create_painter(self) as painter:
            for row, names in enumerate(DECK_ROWS):
                for column, name in enumerate(names):
                    box = get_subrect(QRectF(self.rect()), column / 13, row / 4, 1 / 13, 0.235)
                    fill = theme.TEXT
                    if self.spread:
                        card = self.spread.readings.get(name)
                        is_uncertain = card is not None and card.card == name
                        fill = (
                            theme.SUCCESS
                            if name in good
                            else theme.WARNING
                            if is_uncertain
                            else theme.ERROR
                        )
                    draw_panel(painter, box, fill)
                    ink = _RED_INK if name[1] in "dh" else theme.BACKGROUND
                    card_label = format_card(name)
                    draw_text(painter, get_subrect(box, 0.1, 0.06, 0.8, 0.46), card_label[:-1], ink)
                    draw_text(painter, get_subrect(box, 0.1, 0.46, 0.8, 0.48), card_label[-1], ink)


def _describe_spread(spread: DeckSpread) -> str:
    problems = []
    for name in (name for row in DECK_ROWS for name in row if name not in spread.confirmed_cards):
        card = spread.readings.get(name)
        if card is None or card.card == name:
            problems.append(f"{format_card(name)} {'unsure' if card else 'not found'}")
        else:
            problems.append(
                f"{format_card(name)} read as {format_card(card.card) if card.card else 'a joker'}"
            )
    more = f" and {len(problems) - 6} more" * (len(problems) > 6)
    return f"{len(spread.confirmed_cards)} of {len(DECK)} cards read surely" + (
        f": {', '.join(problems[:6])}{more}." if problems else "."
    )


class DeckPage(WizardPage):
    title = "Deck"
    instruction = (
        "Sort one of the house's decks, and spread it face up in four rows as in the diagram, "
        "all in one camera's view. Overlap the cards, but leave every card's corner showing."
    )

    def __init__(self, bench: WizardContext) -> None:
        super().__init__(bench)
        self.spreads: list[DeckSpread] = []
        self._diagram = _DeckDiagram()
        self._adapt_button = self.create_button("Adapt to this deck", self._start_adaptation)
        self._remove_button = self.create_button("Forget the adaptation", self._remove_adaptation)
        players, dealer = (
            create_label("Players' side", "note"),
            create_label("Dealer's side", "note"),
        )
        for side in (players, dealer):
            side.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.set_controls(
            create_column(
                players,
                self._diagram,
                dealer,
                self.create_button("Read the deck", self._read_deck, "main"),
                create_label(
                    "Green is sure, amber is unsure, and red is misread or not found.", "note"
                ),
                create_label("If some cards read poorly", "heading"),
                create_label(
                    "Gather the rows, spread them again, and read the deck once more. Feltsight "
                    "learns from the earlier spreads, and keeps what it learned only if the last "
                    "spread then reads better."
                ),
                self._adapt_button,
                None,
                self._remove_button,
            )
        )
        if error := find_deck_error(self.draft.deck):
            self.show_message(error, theme.WARNING)
        else:
            self.show_message("Read the deck when it is laid out. You may skip this step.")
        self._update_buttons()

    @property
    def is_complete(self) -> bool:
        return self.wizard_context.deck_check is not None

    @property
    def has_failed(self) -> bool:
        check = self.wizard_context.deck_check
        return check is not None and not check.passed

    @property
    def can_continue(self) -> bool:
        return True

    def _update_buttons(self) -> None:
        self._adapt_button.setEnabled(len(self.spreads) > 1)
        self._remove_button.setVisible(self.draft.deck is not None)

    def _read_deck(self) -> None:
        profile, frames = self.draft.build_profile(), self.require_frames()
        self.show_message("Reading…")
        self.wizard_context.submit_job(
            self,
            lambda: partial(self._on_spread_read, capture_spread(profile, [f.bgr for f in frames])),
        )

    def _on_spread_read(self, spread: DeckSpread) -> None:
        # Unmoved cards would make the held-out spread a copy of a training spread.
        others = [other for other in self.spreads if not spread.is_repeat_of(other)]
        self.spreads = [*others, spread][-_MAX_SPREADS:]
        advice = (
            " Now adapt to this deck."
            if others
            else " Gather the rows, spread them again, and read once more."
        )
        self._show_result(spread, self._update_language(spread), advice)

    def _update_language(self, spread: DeckSpread) -> str:
        """Record the language of the deck's ranks, and return a sentence that names it."""
        language = None if spread.language == "english" else spread.language
        if spread.language and (language or self.draft.deck):
            self.draft.deck = (self.draft.deck or Deck()).model_copy(update={"ranks": language})
        return f"The ranks are {language.title()}. " if language else ""

    def _show_result(self, spread: DeckSpread, before: str, advice: str) -> None:
        passed = len(spread.confirmed_cards) == len(DECK) and not spread.confident_error_count
        self.wizard_context.deck_check = AcceptanceCheck("Deck", _describe_spread(spread), passed)
        self._diagram.spread = spread
        self._diagram.update()
        self.show_message(
            before + _describe_spread(spread) + advice * (not passed),
            theme.SUCCESS if passed else theme.WARNING,
        )
        self._update_buttons()

    def _start_adaptation(self) -> None:
        spreads, current = list(self.spreads), self.draft.deck

        def fit_adaptation() -> UiCallback:
            return partial(self._on_adapted, adapt_to_deck(spreads, current))

        self.show_message("Learning this deck…")
        self._adapt_button.setEnabled(False)
        self.wizard_context.submit_job(self, fit_adaptation)

    def _on_adapted(self, result: AdaptationResult) -> None:
        more = " Another spread or two may help; so may more light, or a closer camera."
        if result.is_improvement:
            self.draft.deck = result.deck
            count = len(result.before.confirmed_cards)
            was = f"Kept. On the last spread, {count} were sure before; now "
            self._show_result(result.after, was, more)
        else:
            self._show_result(result.before, "Not kept, for it read no better. ", more)

    def _remove_adaptation(self) -> None:
        self.draft.deck = self.wizard_context.deck_check = self._diagram.spread = None
        self._diagram.update()
        self.show_message("The adaptation is forgotten. Read the deck again.")
        self._update_buttons()
