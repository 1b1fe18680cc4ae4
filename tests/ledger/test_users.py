"""Logins."""

import json

import pytest

from engine.errors import InputError
from ledger import users
from ledger.chain import get_time_ms
from ledger.repository import RoundRepository
from ledger.users import MAY_DEAL, MAY_REVIEW, Role, User, UserStore
from tests.support.services import open_repository
from widgets.login import LoginDialog, UserEditor


@pytest.fixture
def people(ledger):
    people = UserStore(ledger)
    people.save_user("setup", "Ädmin", Role.ADMINISTRATOR, "long enough")
    people.save_user("Ädmin", "dealer", Role.DEALER, "4321")
    return people


def test_user_names_are_normalized(people):
    assert people.sign_in(" A\u0308DMIN ", "long enough", MAY_REVIEW, "review").name == "Ädmin"


def test_a_dealer_cannot_review(people, ledger):
    with pytest.raises(InputError, match="dealer cannot review"):
        people.sign_in("dealer", "4321", MAY_REVIEW, "review")
    with pytest.raises(InputError, match="dealer cannot review"):
        RoundRepository(ledger, User("dealer", Role.DEALER))


def test_five_failed_attempts_cause_a_temporary_lockout(people, ledger, monkeypatch):
    for _ in range(5):
        with pytest.raises(InputError, match="wrong name or PIN"):
            people.sign_in("dealer", "0000", MAY_DEAL, "deal")
    with pytest.raises(InputError, match="locked out"):
        UserStore(ledger).sign_in("dealer", "4321", MAY_DEAL, "deal")
    monkeypatch.setattr(users, "get_time_ms", lambda: get_time_ms() + 16 * 60_000)
    assert people.sign_in("dealer", "4321", MAY_DEAL, "deal").role == Role.DEALER


def test_logins_are_logged_and_no_secret_is_stored(people, ledger):
    with pytest.raises(InputError):
        people.sign_in("long enough", "", MAY_REVIEW, "review")
    assert open_repository(ledger).get_audit_log(0, get_time_ms())[0].details["outcome"] == "wrong"
    assert not [p for p in ledger.directory.path.iterdir() if b"long enough" in p.read_bytes()]
    assert all(row["secret"].startswith("$argon2id$") for row in people.get_rows())


def test_weak_secrets_and_losing_the_last_administrator_are_refused(people):
    for change, cause in (
        (lambda: people.save_user("x", "new", Role.SUPERVISOR, "12"), "a PIN is"),
        (lambda: people.save_user("x", "new", Role.TECHNICIAN, "short"), "a password is"),
        (lambda: people.save_user("x", "", Role.DEALER, "1234"), "a name is"),
        (lambda: people.remove_user("x", "ädmin"), "must be an administrator"),
    ):
        with pytest.raises(InputError, match=cause):
            change()


def test_first_use_creates_the_administrator_who_adds_the_rest(ledger, qtbot):
    qtbot.addWidget(login := LoginDialog(UserStore(ledger), MAY_REVIEW, "review"))
    for again, outcome in (("other", "differ"), ("long enough", "")):
        login.name.setText("boss")
        login.secret.setText("long enough")
        login.secret_confirmation.setText(again)
        login.submit_button.click()
        qtbot.waitUntil(lambda: login.user is not None or login.submit_button.isEnabled())
        assert outcome in login.error_label.text()
    qtbot.addWidget(editor := UserEditor(UserStore(ledger), login.user))
    for field, text in (
        (editor.name, "<b>night</b>"),
        (editor.secret, "2468"),
        (editor.secret_confirmation, "2468"),
    ):
        field.setText(text)
    editor.save_button.click()
    qtbot.waitUntil(lambda: editor.user_list.count() == 2)
    assert UserStore(ledger).sign_in("<b>night</b>", "2468", MAY_DEAL, "deal").role == Role.DEALER


def test_people_and_settings_from_the_command_line(feltsight, tmp_path):
    data = "--data", tmp_path / "data"
    feltsight("people", "add", "boss", "--role", "Administrator", *data, typed="long enough\r\n")
    assert json.loads(feltsight("people", "list", "--json", *data).stdout) == {
        "name": "boss",
        "role": "administrator",
    }
    assert (
        json.loads(feltsight("settings", "--keep-days", 14, "--json", *data).stdout)["keep_days"]
        == 14
    )
    assert "keep_days" in feltsight("settings", "--keep-days", 0, *data, ok=False).stderr


def test_a_staff_number_or_a_badge_identifies_one_user(people):
    people.save_user("x", "dealer", Role.DEALER, "4321", staff_number="0042", badge="04A1B2\n")
    people.save_user("x", "dealer", Role.SUPERVISOR, "8765")
    expected = User("dealer", Role.SUPERVISOR, "0042", has_badge=True)
    assert people.sign_in(" 0042", "8765", MAY_DEAL, "deal") == expected
    assert people.sign_in_with_badge("04a1b2", MAY_DEAL, "deal") == expected
    for options in ({"staff_number": "0042"}, {"badge": "04A1B2"}):
        with pytest.raises(InputError, match=r"already .* dealer"):
            people.save_user("x", "other", Role.DEALER, "1234", **options)
    for _ in range(5):
        with pytest.raises(InputError, match="not known"):
            people.sign_in_with_badge("FFFFFF", MAY_DEAL, "deal")
    with pytest.raises(InputError, match="use a staff number"):
        people.sign_in_with_badge("04a1b2", MAY_DEAL, "deal")
    assert people.sign_in("0042", "8765", MAY_DEAL, "deal")
