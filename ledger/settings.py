"""A station's settings. They are stored as events, so every change is logged."""

from pydantic import Field

from engine.settings_files import SettingsModel, validate_model
from ledger.chain import PendingEvent
from ledger.store import Ledger


class RetentionSettings(SettingsModel):
    keep_days: int = Field(default=7, ge=1, le=3660)
    flagged_days: int = Field(default=60, ge=1, le=3660)


def get_retention(ledger: Ledger) -> RetentionSettings:
    event = ledger.get_latest_event("settings")
    return (
        RetentionSettings.model_validate(event.details["retention"])
        if event
        else RetentionSettings()
    )


def set_retention(ledger: Ledger, actor: str, **days: int | None) -> RetentionSettings:
    old = get_retention(ledger)
    changes = {name: count for name, count in days.items() if count is not None}
    if (new := validate_model(RetentionSettings, old.model_dump() | changes, "retention")) != old:
        body = {"who": actor, "retention": new.model_dump(), "was": old.model_dump()}
        ledger.append_events(PendingEvent("settings", body))
    return new
