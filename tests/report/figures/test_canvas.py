"""Every kind of figure, at its smallest and its most crowded: no text is cut off, or runs into other text."""

from itertools import chain, combinations

import pytest
from matplotlib.text import Text

from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts
from pairlab.analysis.summary import summarize
from pairlab.report.figures import curves, levels, matrices, rows
from pairlab.report.figures.canvas import house_style, look, shortened
from pairlab.report.figures.table_top import table_top
from tests.analysis.studies import AWKWARD_NAMES, factor_study, sheet, study


def charts_of(trials, facts):
    summary, entries = summarize(trials, facts), split_into_entries(trials, facts)
    matrix = matrices.matrix_to_draw(entries)
    makers = [
        rows.seen_against_novel,
        rows.gaps,
        rows.seeds,
        rows.times,
        curves.funnel,
        curves.geometry,
        curves.steps,
        curves.drift,
        curves.unseen_pairs,
    ]
    return chain(
        *(make(summary) for make in makers),
        curves.losses(summary, facts),
        matrices.heat_maps(entries[-1:], matrix) if matrix else (),
        matrices.design_matrices(entries, facts, matrix) if matrix else (),
        levels.by_level(summary, entries[0].matrix),
        levels.by_factor_pair(summary, entries[0].matrix),
        table_top(entries, facts),
    )


def labels_only(targets, goals):
    pairs = {
        f"a rather long object name {t}-container number {g}": [1]
        for t in range(targets)
        for g in range(goals)
    }
    return sheet({"W" * 60: pairs}, split="seen"), Facts()


CASES = {
    "2x2": lambda: study(2, ["act"]),
    "9x9": lambda: study(9, AWKWARD_NAMES[:3], seeds=(0, 1), steps=(400, 800)),
    "30x30": lambda: study(30, AWKWARD_NAMES, sittings=9),
    "4 factors": lambda: factor_study((4, 3, 3, 2), AWKWARD_NAMES[-1:], held_out=["T2"]),
    "8 factors": lambda: factor_study((5,) * 8, ["act"], shown=25),
    "1x45": lambda: labels_only(1, 45),
    "45x2": lambda: labels_only(45, 2),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_all_text_is_whole_and_apart(case, monkeypatch):
    drawn, draw, faults = [], Text.draw, []
    monkeypatch.setattr(Text, "draw", lambda text, renderer: (drawn.append(text), draw(text, renderer)))
    with house_style():
        for chart in charts_of(*CASES[case]()):
            drawn.clear()
            chart.figure.draw_without_rendering()
            boxes = [
                (text.get_text(), text.get_window_extent().padded(-1))
                for text in drawn
                if text.get_visible() and text.get_text()
            ]
            assert len(boxes) > 4 and min(text.get_fontsize() for text in drawn if text.get_text()) >= 5
            faults += [
                (chart.name, text)
                for text, box in boxes
                if chart.figure.bbox.count_contains(box.corners()) < 4
            ]
            faults += [(chart.name, a[0], b[0]) for a, b in combinations(boxes, 2) if a[1].overlaps(b[1])]
    assert faults == []


def test_no_two_policies_look_alike():
    assert len({tuple(look(index).values()) for index in range(64)}) == 64


def test_a_long_name_keeps_both_its_ends():
    assert shortened("smolvla-with-a-long-story-v2", 12) == "smolv…ory-v2"
