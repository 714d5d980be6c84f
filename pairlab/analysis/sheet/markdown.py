"""The tables in a Markdown text."""

import re
from collections.abc import Iterator
from itertools import takewhile

_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")
_EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`)(?=\S)([^*`]{1,200}?)(?<=\S)\1(?!\w)")
_ESCAPE = re.compile(r"\\([|*_`\\])")


def markdown_tables(text: str) -> Iterator[tuple[int, list[str], list[list[str]]]]:
    """Each table's header with its line number, and its rows."""
    lines = enumerate(text.splitlines(), start=1)
    above = ""
    for number, line in lines:
        if "-" in line and "|" in line and "|" in above and all(map(_RULE.fullmatch, _cells(line))):
            body = takewhile(lambda each: "|" in each[1], lines)
            yield number - 1, _cells(above), [_cells(row) for _, row in body]
            line = ""
        above = line


def _cells(line: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    return [_ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", cell)).strip() for cell in _BAR.split(inner)]
