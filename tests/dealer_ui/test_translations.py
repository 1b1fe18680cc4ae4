"""The shipped catalogues, and the screen in a table's locale."""

from string import Formatter
from xml.etree import ElementTree

import pytest

from dealer_ui.translations import TRANSLATION_DIRECTORY
from dealer_ui.translations.__main__ import iterate_templates
from tests.support.services import build_table_config
from tests.support.tables import make_chip_reading
from widgets.localisation import format_currency, set_locale, translate_text


def list_placeholders(template):
    return sorted(name for _, name, _, _ in Formatter().parse(template) if name is not None)


def test_catalogues_are_complete_compiled_and_marked_as_model_translated():
    templates = set(iterate_templates())
    for locale in ("es", "zh_CN"):
        root = ElementTree.parse(TRANSLATION_DIRECTORY / f"feltsight_{locale}.ts")
        texts = {m.findtext("source"): m.findtext("translation") for m in root.iter("message")}
        assert texts.keys() == templates, "run python -m dealer_ui.translations"
        set_locale(locale, None, TRANSLATION_DIRECTORY)
        for source, translation in texts.items():
            assert translation, source
            assert list_placeholders(translation) == list_placeholders(source)
            assert translate_text(source) == translation
        notes = {m.findtext("translatorcomment") for m in root.iter("message")}
        assert notes == {"Model-translated"}


@pytest.mark.parametrize(
    ("locale", "currency", "expected"),
    [
        ("en_US", None, "$12,345.50"),
        ("de_DE", None, "12.345,50\xa0€"),
        ("zh_CN", "HK$", "HK$12,345.50"),
    ],
)
def test_totals_follow_the_locale_and_currency(locale, currency, expected):
    set_locale(locale, currency, TRANSLATION_DIRECTORY)
    assert format_currency(1_234_550) == expected


@pytest.mark.parametrize(
    ("locale", "texts", "reason", "menu"),
    [
        (
            "es_ES",
            ("▲ GANA", "Pagar 40\xa0€"),
            "4 hasta ocho gana a 3 hasta cuatro",
            "Anular ronda",
        ),
        ("zh_CN", ("▲ 赢", "赔付 ¥40"), "4张顺到8 胜 3张顺到4", "本局作废"),
    ],
)
def test_round_is_shown_in_the_tables_language_and_stored_in_english(
    open_window, locale, texts, reason, menu
):
    driver = open_window(config=build_table_config(locale=locale))
    driver.show_reading(1, "bonus", make_chip_reading(2))
    driver.play_to_result("5c 6d 7h 8s Qc Qd Ah")
    assert (driver.get_result_texts(), driver.panel.reason.text) == (texts, reason)
    driver.choose_menu_items(menu)
    driver.approve_as_supervisor()
    [applied] = driver.table.session.current.entries
    assert applied.authorization.reason == "Camera misread"
