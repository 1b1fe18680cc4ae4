"""English text that keeps its template and arguments, so that a screen can translate it."""

from typing import Self

type MessageArgument = str | int | tuple[str | int, ...]


class Message(str):
    """`Message("Seat {seat}", seat=3)` equals "Seat 3", and is stored and printed as that.

    `template` must be a string literal, so that it can be extracted for translation. Pass an
    amount as its decimal text, and a list as a tuple, which is joined with commas. Concatenation
    and `str` methods return a plain `str`: nest one `Message` in another instead.
    """

    template: str
    arguments: dict[str, MessageArgument]

    def __new__(cls, template: str, /, **arguments: MessageArgument) -> Self:
        texts = {
            name: ", ".join(map(str, value)) if isinstance(value, tuple) else value
            for name, value in arguments.items()
        }
        message = super().__new__(cls, template.format_map(texts))
        message.template, message.arguments = template, arguments
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, MessageArgument]]:
        return (self.template,), self.arguments
