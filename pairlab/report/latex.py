"""Text and tables for LaTeX. A table needs booktabs, and shrinks to the line where graphicx is loaded."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from math import ceil
from typing import NamedTuple

from pairlab.report.tables import FIGURE_WITH_INTERVAL, NOTHING, Row

LINE_LETTERS = 112
"""Of \\footnotesize text across 16.5 cm, which is a page with margins of an inch."""
GAP_LETTERS = 2
MIN_WRAPPED_LETTERS = 12
PAGE_LINES = 44
NUMBER = re.compile(r"(< )?[+−]?[\d,.]+%?( to [\d,.]+%?)?")
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
ESCAPES = (
    {character: f"\\{character}" for character in "&%#_{}"}
    | {character: f"{{{character}}}" for character in "[*`'"}  # these could join with what comes before
    | {chr(0x3B1 + n): f"$\\{name}$" for n, name in enumerate(GREEK.split()) if name != "o"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"$": r"$\$$", "<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}"}
    | {
        "−": "$-$",
        "–": "--",
        "—": "---",
        "…": r"\ldots{}",
        "\u2018": "`",
        "\u2019": "'",
        "“": "``",
        "”": "''",
    }
    | {"×": r"$\times$", "±": r"$\pm$", "°": r"$^\circ$", "·": r"$\cdot$", "µ": r"$\mu$", "Δ": r"$\Delta$"}
    | {"≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\rightarrow$"}
    | {chr(0x2080 + digit): f"$_{digit}$" for digit in range(10)}
    | {character: character for character in "ßæÆœŒøØłŁı"}
)
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
FITTED = (
    r"\sbox0{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}%"
    "\n{tabular}}}%\n"
    r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{{\resizebox{{\linewidth}}{{!}}{{\usebox0}}}}\fi\fi"
    r"\noindent\usebox0\par"
    "\n"
)


def latex_text(text: str) -> str:
    """`text` on one line, with nothing in it that LaTeX would act on or stop at."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub("-(?=-)", "-{}", escaped) if "--" in text else escaped


@cache
def _character(character: str) -> str:
    if character in ESCAPES:
        return ESCAPES[character]
    if character.isascii() or not character.isprintable():
        return character if character.isprintable() else ""
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in ACCENTS:
        return f"\\{ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # pdfLaTeX has no such letter, and would stop.
    return rf"{{\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\fi}}"


class _Column(NamedTuple):
    heading: str
    cells: list[tuple[str, str]]
    """Each cell's text, and the interval that goes with it, if any."""
    numeric: bool

    @classmethod
    def of(cls, heading: str, texts: Sequence[str]) -> "_Column":
        parts = [(text, FIGURE_WITH_INTERVAL.fullmatch(text)) for text in texts]
        cells = [(found[1], f"({found[2]})") if found else (text, "") for text, found in parts]
        numeric = any(found for _, found in parts) or all(
            text == NOTHING or NUMBER.fullmatch(text) for text in texts
        )
        return cls(heading, cells, numeric)

    def letters(self, *, stacked: bool) -> int:
        """Its width, where a heading may break between words."""
        text, interval = (max(map(len, each)) for each in zip(*self.cells, strict=True))
        word = min(max(map(len, self.heading.split()), default=0), MIN_WRAPPED_LETTERS)
        return max(word, max(text, interval) if stacked else text + interval, len(self.heading) // 4, 1)


def latex_table(rows: Sequence[Row]) -> str:
    """One `tabular`, or one for each page. Numbers are set flush right, and long text wraps."""
    columns = [_Column.of(heading, [row[heading] for row in rows]) for heading in rows[0]]
    room = LINE_LETTERS - GAP_LETTERS * len(columns)
    stacked = sum(column.letters(stacked=False) for column in columns) > room
    widths = _shared_out([column.letters(stacked=stacked) for column in columns], columns, room)
    split = [not stacked and any(interval for _, interval in column.cells) for column in columns]
    kinds = (
        "r@{ }l" if two else "r" if one.numeric else "l" for one, two in zip(columns, split, strict=True)
    )
    headings = (
        rf"\multicolumn{{2}}{{c}}{{{_wrapped(one.heading, width, 'b', r'\centering')}}}"
        if two
        else _wrapped(one.heading, width, "b", r"\raggedleft" if one.numeric else r"\raggedright")
        for one, width, two in zip(columns, widths, split, strict=True)
    )
    head = [rf"\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}", r"\toprule", _line(headings), r"\midrule"]
    pages: list[list[str]] = [[]]
    used = 0
    for cells in zip(*(column.cells for column in columns), strict=True):
        height = max(
            ceil(len(text) / width) + (stacked and bool(interval))
            for (text, interval), width in zip(cells, widths, strict=True)
        )
        if (used := used + height) > PAGE_LINES and pages[-1]:
            pages.append([])
            used = height
        apart = r"\addlinespace[2pt] " if pages[-1] and height > 1 else ""
        pages[-1].append(apart + _line(map(_cell, cells, widths, split)))
    tabulars = ("\n".join([*head, *page, r"\bottomrule", r"\end{tabular}"]) for page in pages)
    return "\\medskip\n".join(FITTED.format(tabular=tabular) for tabular in tabulars)


def _shared_out(widths: list[int], columns: Sequence[_Column], room: int) -> list[int]:
    """The widest columns of text give way, until all fit."""
    for most in range(min(max(widths), room), MIN_WRAPPED_LETTERS - 1, -1):
        widths = [
            width if one.numeric else min(width, most) for width, one in zip(widths, columns, strict=True)
        ]
        if sum(widths) <= room:
            break
    return widths


def _cell(cell: tuple[str, str], width: int, split: bool) -> str:
    text, interval = cell
    if split:
        return f"{latex_text(text)} & {latex_text(interval)}"
    if interval:
        return (
            rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{latex_text(text)}\\{latex_text(interval)}\end{{tabular}}"
        )
    return _wrapped(text, width, "t", r"\raggedright")


def _wrapped(text: str, letters: int, anchor: str, alignment: str) -> str:
    if len(text) <= letters:
        return latex_text(text)
    words = (r"\allowbreak{}".join(map(latex_text, _pieces(word, letters))) for word in text.split())
    return rf"\parbox[{anchor}]{{{0.55 * letters:.1f}em}}{{{alignment}\strut {' '.join(words)}\strut}}"


def _pieces(word: str, letters: int) -> list[str]:
    """A long name may break after a separator, and a digest anywhere."""
    if len(word) <= letters:
        return [word]
    return re.findall(rf"[^/_@-]{{1,{max(letters * 3 // 4, 1)}}}[/_@-]?|.", word)


def _line(cells: Iterator[str]) -> str:
    return " & ".join(cells) + r" \\"
