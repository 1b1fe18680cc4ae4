import pytest

from ledger.search import RoundQuery
from rounds.entries import RoundVoided
from surveillance.shift_report import ReportKind, build_shift_report
from tests.support.services import ScriptedService, build_table_config, open_repository
from tests.support.tables import WINNER, make_card_reading, make_chip_reading
from tests.surveillance.conftest import extract_pdf_text


@pytest.fixture
def repository(ledger):
    """Six rounds in seven minutes, with one overpayment and one void, then one after a break."""
    with ScriptedService(ledger, build_table_config(name="<b>7</b>")) as table:
        table.service.sign_in("Ana")
        for _ in range(4):
            start_s = table.time_s
            table.play_round()
            table.advance_time(start_s + 83.5 - table.time_s)
        table.play_to_showdown().show_reading(1, "cards", make_card_reading(WINNER))
        table.show_reading(1, "ante", make_chip_reading(2, tokes=make_chip_reading(9).stacks))
        table.clear_table()
        table.advance_time(81)
        table.play_to_showdown().apply_entries(RoundVoided(), supervisor="Sam")
        table.clear_table()
        table.advance_time(1800)
        table.service.sign_in("Bo")
        table.play_round(seat=2)
    return open_repository(ledger)


def test_pace_counts_only_time_in_play(repository):
    report = build_shift_report(repository, RoundQuery(), ReportKind.DEALER)
    totals = report.groups["Ana"]
    assert (totals.round_count, totals.duration_ms) == (6, pytest.approx(420_000, abs=4000))
    assert report.overall.duration_ms < 430_000
    assert [(mispay.kind, mispay.amount) for mispay in totals.mispays] == [("overpay", 2500)]
    assert (totals.wagered, totals.void_count, totals.override_count) == (10_000, 1, 1)
    assert {seat: totals.round_count for (_, seat), totals in report.seats.items()} == {1: 6, 2: 1}


@pytest.mark.parametrize(
    ("kind", "expected_row"), [(ReportKind.SHIFT, "<b>7</b> 7 "), (ReportKind.DEALER, "Ana 6 ")]
)
def test_report_is_saved_as_pdf(open_review, repository, wait_until, save_as, kind, expected_row):
    window = open_review(repository)
    page = window.shift_report_pages[kind]
    window.pages.setCurrentWidget(window.report_tabs)
    window.report_tabs.setCurrentWidget(page)
    wait_until(page.save_button.isEnabled)
    path = save_as("report.pdf")
    page.save_button.click()
    wait_until(lambda: page.status_label.text() == "Saved report.pdf.")
    text = extract_pdf_text(path.read_bytes())
    for part in (kind, expected_row, "25.00 over", "Sam 1 0", "20.00"):
        assert part in text
    page.time_field.setText("later")
    page.reload_report()
    assert "is not a time" in page.status_label.text()
    assert not page.print_button.isEnabled()
