"""What a table's profile says is wrong with its set-up. Dealing goes on regardless."""

from engine.messages import Message
from vision.cards.deck_adaptation import find_deck_error
from vision.profile.schema import Profile

_MAX_LISTED_CHECKS = 3


def list_config_notices(profile: Profile) -> list[str]:
    notices: list[str] = []
    if profile.failed_checks:
        notices.append(
            Message(
                "This table failed {count} of its acceptance checks: {checks}",
                count=len(profile.failed_checks),
                checks=profile.failed_checks[:_MAX_LISTED_CHECKS],
            )
        )
    if deck_error := find_deck_error(profile.deck):
        notices.append(deck_error)
    return notices
