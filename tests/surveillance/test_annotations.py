import json
import zipfile

import av
import pytest
from PyQt6.QtCore import Qt

from engine.errors import InputError
from engine.registry import SHIPPED_RULES, load_rules
from ledger.chain import get_time_ms
from ledger.evidence import verify_evidence
from ledger.keys import load_public_key
from ledger.search import RoundQuery
from ledger.verification import verify_directory
from rounds.layout_template import build_layout_template
from rounds.table_config import DEALER_ZONE, SHARED_ZONE, TableConfig
from surveillance.annotations import (
    extract_values,
    normalise_values,
    resettle_round,
    sign_annotation,
)
from surveillance.seat_table import build_seat_rows
from tests.support.services import ScriptedService, open_repository
from tests.support.tables import make_chip_reading
from tests.surveillance.conftest import extract_pdf_text
from vision.profile.schema import Profile, ZoneKey


def test_reviewer_corrects_a_round_and_exports_it_as_evidence(
    open_review, ledger, qtbot, wait_until, save_as
):
    with ScriptedService(ledger, records_video=True) as table:
        original = table.play_round()
    repository = open_repository(ledger)
    window = open_review(repository)
    page = window.round_page
    window.search_page.results.select_row(0)
    wait_until(lambda: page.stored_round)
    page.correct_button.click()
    dialog = page.correction_dialog
    assert not dialog.sign_button.isEnabled()
    dialog.fields[ZoneKey(1, "cards")].setText("5c 6d 7h 8s 9c Qd Ah")
    assert "9c appears more often" in dialog.status_label.text()
    dialog.fields[ZoneKey(1, "cards")].setText("5c 6d 7h 8s 9D, qd Ah")
    dialog.fields[ZoneKey(1, "bonus")].setText("5")
    assert [row[3:6] for row in dialog.seat_table.rows[1:]] == [
        ["20.00", "20.00", "20.00"],
        ["70.00", "70.00", "20.00 (50.00 short)"],
    ]
    dialog.sign_button.click()
    wait_until(lambda: "Give a reason" in dialog.status_label.text())
    qtbot.keyClicks(dialog.reason_field, "<b>A nine</b>")
    dialog.sign_button.click()
    wait_until(lambda: page.corrections.rows)
    assert page.corrections.rows[0][1] == "watcher"
    assert "Seat 1 Bonus: none → 5" in page.corrections.rows[0][2]
    assert [row[0] for row in page.seats.rows] == ["Dealer", "1", "1 corrected"]
    assert list(repository.iterate_records(RoundQuery(marked="flag"))) == [original]

    page.marks["hold"].click()
    qtbot.keyClicks(page.note_field, "<i>Disputed</i>")
    qtbot.keyClick(page.note_field, Qt.Key.Key_Return)
    wait_until(lambda: page.notes.rows and "hold" in page.stored_round.marks)
    path = save_as("evidence.zip")
    page.export_button.click()
    wait_until(lambda: page.status_label.text() == "Exported evidence.zip.")
    assert verify_evidence(path, [load_public_key(ledger.directory.public_key)]).ok
    assert verify_directory(ledger.directory.path).ok
    with zipfile.ZipFile(path) as archive:
        text = extract_pdf_text(archive.read("report.pdf"))
        assert json.loads(archive.read("round.json")) == original
        assert json.loads(archive.read("corrected-round.json"))["seats"][0]["payout"] == "70.00"
        assert any(name.startswith("clips/") for name in archive.namelist())
        with av.open(archive.open("camera-1.mp4")) as video:
            frames = list(video.decode())
    assert all(part in text for part in ("<b>A nine</b>", "<i>Disputed</i>", "corrected"))
    assert frames[0].format.name == "yuv420p"
    assert frames[-1].time == pytest.approx(table.time_s - 0.05, abs=0.01)
    # The recorded images are uniform, so any contrast is the burnt-in caption.
    assert all(frame.to_ndarray(format="gray")[:16].std() > 3 for frame in frames)
    actions = {e.details.get("action") for e in repository.get_audit_log(0, get_time_ms())}
    assert {"viewed", "exported evidence"} <= actions


def test_round_without_changes_settles_to_the_same_rows(ledger):
    with ScriptedService(ledger) as table:
        table.show_reading(1, "bonus", make_chip_reading(1))
        table.play_round()
    stored_round = open_repository(ledger).load_round(ledger.station, 1)
    config, record = stored_round.config, stored_round.record
    resettled = resettle_round(config, record, extract_values(config, record))
    assert build_seat_rows(config.rules, record, resettled) == build_seat_rows(config.rules, record)


def test_correction_of_an_outdated_view_is_rejected(ledger):
    with ScriptedService(ledger) as table:
        table.play_round()
    stored_round = open_repository(ledger).load_round(ledger.station, 1)
    values = extract_values(stored_round.config, stored_round.record)
    with pytest.raises(InputError, match="No card or wager was changed"):
        sign_annotation(stored_round, values, "reason")
    sign_annotation(stored_round, values | {ZoneKey(2, "ante"): "5"}, "reason")
    with pytest.raises(InputError, match="corrected meanwhile"):
        sign_annotation(stored_round, values | {ZoneKey(1, "bonus"): "5"}, "reason")


@pytest.mark.parametrize(
    ("player_cards", "wager", "expected_due", "expected_result"),
    [
        ("Kd 7c", "100", "95.00", "less 5.00 commission"),
        ("Kd 7c", "", "", "Banker wins"),
        ("Kd 7c 2s", "100", "", "UNSURE. Not settled"),
    ],
)
def test_baccarat_round_is_settled_again(player_cards, wager, expected_due, expected_result):
    rules, square = load_rules(SHIPPED_RULES["baccarat"]), [(0, 0), (90, 0), (90, 90), (0, 90)]
    zones = [key._asdict() | {"outline_px": square} for key in build_layout_template(rules, 1)]
    config = TableConfig(Profile.model_validate({"zones": zones}), rules)
    seat = {"seat": 1, "cards": [], "wagers": {}, "net": {}, "paid": None, "sure": False}
    record = {"dealer": [], "dealer_straight": {"name": ""}, "seats": [seat], "void": False}
    edits = {DEALER_ZONE: "8h 10s", SHARED_ZONE: player_cards, ZoneKey(1, "banker"): wager}
    values = normalise_values(rules, extract_values(config, record) | edits)
    banker_row, seat_row = build_seat_rows(rules, resettle_round(config, record, values))
    assert banker_row.cells[:2] == ("Banker", "8♥ 10♠")
    assert seat_row.cells[4] == expected_due
    assert expected_result in seat_row.cells[-1]
