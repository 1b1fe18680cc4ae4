"""The keyboard login dialog and the administrator's user editor."""

from collections.abc import Callable, Collection

from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from engine.errors import InputError
from engine.messages import Message
from ledger.users import Role, User, UserStore
from widgets.application import run_in_background
from widgets.forms import create_button, create_label, create_row
from widgets.localisation import capitalise_first, tr, translate_text


def _create_secret_field() -> QLineEdit:
    field = QLineEdit()
    field.setEchoMode(QLineEdit.EchoMode.Password)
    return field


def _capture_confirmed_secret(first: QLineEdit, second: QLineEdit) -> Callable[[], str]:
    secret_text, confirmation_text = first.text(), second.text()

    def get_confirmed_secret() -> str:
        if secret_text != confirmation_text:
            raise InputError(Message("the two entries differ; type them again"))
        return secret_text

    return get_confirmed_secret


def _format_sentence(message: str) -> str:
    return f"{capitalise_first(translate_text(message))}."


class LoginDialog(QDialog):
    """Authenticates a user, or creates the administrator if no user exists."""

    def __init__(
        self, users: UserStore, roles: Collection[Role], purpose: str, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._users, self._roles, self._purpose = users, roles, purpose
        self._is_first_use = not (users.list_users() or users.is_centrally_managed)
        self.user: User | None = None
        self.name, self.secret, self.secret_confirmation = (
            QLineEdit(),
            _create_secret_field(),
            _create_secret_field(),
        )
        self.error_label = create_label()
        self.submit_button = QPushButton(
            tr("Create the administrator") if self._is_first_use else tr("Sign in")
        )
        self.submit_button.setDefault(True)
        self.submit_button.clicked.connect(self._submit_credentials)
        self.setWindowTitle("Feltsight")
        self.setMinimumWidth(440)
        form = QFormLayout(self)
        first_use = tr("This is the first use. Choose the administrator's name and password.")
        form.addRow(
            create_label(
                first_use
                if self._is_first_use
                else tr("Sign in to {purpose}.", purpose=translate_text(purpose))
            )
        )
        form.addRow(tr("Name"), self.name)
        form.addRow(tr("Password"), self.secret)
        if self._is_first_use:
            form.addRow(tr("Repeat"), self.secret_confirmation)
        form.addRow(self.error_label)
        form.addRow(self.submit_button)

    def _submit_credentials(self) -> None:
        name, secret, get_confirmed_secret = (
            self.name.text(),
            self.secret.text(),
            _capture_confirmed_secret(self.secret, self.secret_confirmation),
        )

        def authenticate_user() -> User:
            if self._is_first_use and not self._users.list_users():
                self._users.save_user(name, name, Role.ADMINISTRATOR, get_confirmed_secret())
            return self._users.sign_in(name, secret, self._roles, self._purpose)

        self.submit_button.setEnabled(False)
        run_in_background(self, authenticate_user, self._accept_user, self._show_error)

    def _accept_user(self, user: User) -> None:
        self.user = user
        self.accept()

    def _show_error(self, message: str) -> None:
        self.error_label.setText(_format_sentence(message))
        self.secret.clear()
        self.secret_confirmation.clear()
        self.submit_button.setEnabled(True)


def prompt_for_login(users: UserStore, roles: Collection[Role], purpose: str) -> User | None:
    (login := LoginDialog(users, roles, purpose)).exec()
    return login.user


class UserEditor(QWidget):
    def __init__(self, users: UserStore, administrator: User) -> None:
        super().__init__()
        self._users, self._administrator_name = users, administrator.name
        self.user_list, self.name, self.role = QListWidget(), QLineEdit(), QComboBox()
        self.secret, self.secret_confirmation = _create_secret_field(), _create_secret_field()
        # A badge reader types into its field.
        self.staff_number, self.badge = QLineEdit(), _create_secret_field()
        self.badge_removal = QCheckBox(tr("Remove the badge"))
        self.status_label, self._secret_label = create_label(), create_label()
        self.save_button = create_button(tr("Save"), self._save_user)
        self.remove_button = create_button(tr("Remove"), self._remove_user)
        self.remove_button.setAutoDefault(False)
        for field in (self.secret, self.badge):
            field.setPlaceholderText(tr("Unchanged if empty"))
        self.role.addItems(Role)
        self.role.currentTextChanged.connect(self._update_secret_label)
        self.user_list.currentRowChanged.connect(self._select_user)
        form = QFormLayout()
        form.addRow(tr("Name"), self.name)
        form.addRow(tr("Role"), self.role)
        form.addRow(self._secret_label, self.secret)
        form.addRow(tr("Repeat"), self.secret_confirmation)
        form.addRow(tr("Staff number"), self.staff_number)
        form.addRow(tr("Badge"), create_row(self.badge, self.badge_removal))
        layout = QVBoxLayout(self)
        layout.addWidget(self.user_list, 1)
        layout.addLayout(form)
        layout.addLayout(create_row(self.save_button, self.remove_button))
        layout.addWidget(self.status_label)
        self._update_secret_label(self.role.currentText())
        self._reload_users("")

    def _update_secret_label(self, role: str) -> None:
        self._secret_label.setText(tr("PIN") if Role(role).secret_kind == "PIN" else tr("Password"))

    def _reload_users(self, status: str) -> None:
        self._listed_users = self._users.list_users()
        self.user_list.clear()
        for user in self._listed_users:
            parts = user.name, user.role, user.staff_number, tr("Badge") * user.has_badge
            self.user_list.addItem("  ·  ".join(filter(None, parts)))
        self.status_label.setText(status)
        for field in (self.secret, self.secret_confirmation, self.badge):
            field.clear()
        self.badge_removal.setChecked(False)
        self.staff_number.setModified(False)

    def _select_user(self, row: int) -> None:
        if row >= 0:
            user = self._listed_users[row]
            self.name.setText(user.name)
            self.role.setCurrentText(user.role)
            self.staff_number.setText(user.staff_number)

    def _apply_change(self, task: Callable[[], object], status: str) -> None:
        def show_error(message: str) -> None:
            self.status_label.setText(_format_sentence(message))

        run_in_background(self, task, lambda _: self._reload_users(status), show_error)

    def _save_user(self) -> None:
        actor, name, role = (
            self._administrator_name,
            self.name.text(),
            Role(self.role.currentText()),
        )
        get_confirmed_secret = _capture_confirmed_secret(self.secret, self.secret_confirmation)
        # For both, None keeps the stored value and "" removes it.
        number = self.staff_number.text() or ("" if self.staff_number.isModified() else None)
        badge = "" if self.badge_removal.isChecked() else self.badge.text() or None
        self._apply_change(
            lambda: self._users.save_user(actor, name, role, get_confirmed_secret(), number, badge),
            tr("Saved {name}.", name=name),
        )

    def _remove_user(self) -> None:
        actor, name = self._administrator_name, self.name.text()
        self._apply_change(
            lambda: self._users.remove_user(actor, name), tr("Removed {name}.", name=name)
        )
