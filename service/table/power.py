"""Keeps the screen on and the PC awake while a table is running."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from wakepy import keep

log = logging.getLogger(__name__)


@contextmanager
def inhibit_idle(has_screen: bool) -> Iterator[None]:
    """The desktop ends the inhibition by itself if the process dies."""
    with ExitStack() as stack:
        # On KDE and Xfce, the screen saver and suspension are inhibited through separate services.
        stack.enter_context(keep.running(on_fail="pass"))
        # A PC without a desktop session does not suspend by itself.
        if has_screen and not stack.enter_context(keep.presenting(on_fail="pass")).active:
            log.warning(
                "No desktop service can keep the screen on: switch blanking off in its settings"
            )
        yield
