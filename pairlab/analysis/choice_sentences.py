"""What a report says of the checkpoint that a plan picked."""

from collections.abc import Iterator

from pairlab.wording import Json


def answer(summary: Json) -> Iterator[str]:
    """For the short answer."""
    yield from ()


def findings(summary: Json) -> Iterator[str]:
    yield from ()


def limits(summary: Json) -> Iterator[str]:
    yield from ()


def methods(summary: Json) -> Iterator[str]:
    """For the methods paragraph."""
    yield from ()
