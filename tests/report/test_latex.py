import re
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.report.figures.canvas import DOUBLE_WIDTH, WIDTH
from pairlab.report.latex import latex_table, latex_text
from pairlab.report.write import write_report
from tests.analysis.studies import AWKWARD_NAMES, factor_study, with_mishaps
from tests.support.tex import compiled, tool

ODD = [
    "[a_b] & \\input{x}\n",
    "*a--b``c''?`",
    '#1 ~"x" {',
    "Müller's café ą ð",
    "π₀ → Ω 😀 мир",
    "a\x00\u200bb",
]


def test_a_name_stays_text():
    assert latex_text(ODD[0] + "−5%") == r"{[}a\_b] \& \textbackslash{}input\{x\} $-$5\%"
    assert latex_text("a--b é") == r"a-{}-b \'{e}"


@given(st.text(st.sampled_from("{}\\%$ a\n机é"), max_size=8))
def test_any_text_keeps_its_braces_in_balance_and_starts_no_comment(text):
    bare = re.sub(r"\\.", "", latex_text(text))
    assert bare.count("{") == bare.count("}") and "%" not in bare and bare.count("$") % 2 == 0


def test_numbers_are_set_flush_right_and_intervals_apart():
    rows = [
        {"Policy": "a", "Trials": "1,200", "Gap": "+3.5 (−8 to +14)"},
        {"Policy": "b", "Trials": "–", "Gap": "−20.0 (−31 to −9)"},
    ]
    lines = latex_table(rows).splitlines()
    assert lines[1:3] == [r"\begin{tabular}{@{}lrr@{ }l@{}}", r"\toprule"]
    assert r"b & -- & $-$20.0 & ($-$31 to $-$9) \\" in lines


@pytest.mark.slow
def test_a_table_needs_only_booktabs_whatever_its_names(tmp_path):
    rows = [{"Policy": name, name: "x"} for name in ODD + AWKWARD_NAMES]
    body = "".join(latex_table([row]) for row in rows)
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "names.tex").write_text(preamble + body + r"\end{document}", encoding="utf-8")
    text, _ = compiled(tmp_path / "names.tex")
    assert all(
        name in text for name in ("=1+1", "<b>bold</b>", "$x", "& 50%", "[U+673A]", "a--b", "input{x}")
    )


@pytest.mark.slow
def test_every_table_and_figure_of_a_report_compiles_and_fits_its_page(tmp_path):
    trials, facts = with_mishaps(
        *factor_study((5, 4, 5), [AWKWARD_NAMES[2], AWKWARD_NAMES[-1]], held_out=["T2"])
    )
    trials.loc[:3, "note"] = "It hovered over the rim & let go, 100% too soon. " * 10
    report = write_report(trials, replace(facts, title=ODD[0]), tmp_path)
    text, log = compiled(tmp_path / "overview.tex")
    assert "Overfull" not in log and "We evaluated" in text
    assert all(f"tables/{path.name}" in log.replace("\n", "") for path in tmp_path.glob("tables/*.tex"))

    for figure in report.figures:
        pdf = figure.png.with_suffix(".pdf")
        width = float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf.read_bytes())[1])
        assert round(width / 72, 2) in (WIDTH, DOUBLE_WIDTH)
        assert b"/FontFile2" in pdf.read_bytes() and b"/Type3" not in pdf.read_bytes()
        words = subprocess.check_output([tool("pdftotext"), pdf, "-"], text=True)
        assert figure.title not in " ".join(words.split())
