"""The page as someone else gets it: alone, printed, and without the author's names for things."""

import re
import subprocess
from dataclasses import replace
from html import unescape

import pytest

from deployments.printing import print_results
from pairlab.analysis.facts import Facts
from pairlab.report.opening import opening_markdown
from pairlab.report.write import write_report
from tests.analysis.studies import reference_trials, study, with_mishaps
from tests.support.tex import tool

pytestmark = pytest.mark.slow
HOME = "/home/someone"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    trials, facts = with_mishaps(*study(2, ["key-one", f"{HOME}/runs/theirs"]))
    trials = trials.assign(
        trial=trials.index.astype(str), late_ticks=1, tags="slipped", seconds=None, stage=None
    )
    trials.loc[0, "note"] = f"It could not read {HOME}/cache/frames."
    first, second = facts.checkpoints
    first = replace(first, base_weights=f"{HOME}/base", device="cpu, 1 threads", true_unit=None, losses=())
    second = replace(second, fault=f"has statistics that cannot be read ({HOME}/a/b)", losses=())
    facts = replace(
        facts,
        checkpoints=[first, second],
        clips={trial: {"top": "top.mp4#t=0,1"} for trial in trials["trial"]},
        display_names={"key-one": "ACT (ours)"},
    )
    return write_report(trials, facts, tmp_path_factory.mktemp("private-folder"))


@pytest.fixture(scope="module")
def sheet_report(tmp_path_factory):
    facts = Facts(reading=[f"In {HOME}/trials.csv, the column <b> was read as the score."])
    return write_report(
        reference_trials().query("policy != 'ACT'").assign(goal=None), facts, tmp_path_factory.mktemp("sheet")
    )


def text_of(page):
    html = re.sub(r"<style>.*?</style>", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]+>", "", html)).split())


def test_each_link_leads_to_a_place_on_the_page_itself(report):
    html = report.page.read_text(encoding="utf-8")
    links = {link for link in re.findall(r'(?:href|src)="([^"]*)"', html) if not link.startswith("data:")}
    assert links and links <= {f"#{name}" for name in re.findall(r' id="([^"]*)"', html)}


def test_what_people_read_has_display_names_and_no_local_path(report):
    folder = report.page.parent
    texts = [text_of(report.page), text_of(folder / "clips.html"), opening_markdown(report.summary)]
    texts += [
        path.read_text(encoding="utf-8") for kind in ("md", "tex") for path in folder.rglob(f"*.{kind}")
    ]
    texts += [
        subprocess.check_output([tool("pdftotext"), pdf, "-"], text=True)
        for pdf in folder.glob("figures/*.pdf")
    ]
    assert [found for text in texts for found in re.findall(r"someone|key-one|1 threads", text)] == []
    assert all("ACT (ours)" in text and "…/theirs" in text for text in texts[:3])


def test_the_printed_page_holds_no_local_path(report, tmp_path):
    pdf, profile = tmp_path / "printed.pdf", f"--user-data-dir={tmp_path}"
    # As from the browser's own menu, which adds the page's address unless the page fills that margin.
    command = [tool("chromium"), "--headless", "--no-sandbox", profile, f"--print-to-pdf={pdf}"]
    subprocess.run([*command, report.page.as_uri()], check=True, capture_output=True)
    text = subprocess.check_output([tool("pdftotext"), pdf, "-"], text=True)
    assert "In short" in text and "file:" not in text and b"private-folder" not in pdf.read_bytes()


def test_a_cell_of_a_heat_map_leads_to_its_clips(report, browser):
    page = browser.new_page()
    page.goto(report.page.with_name("clips.html").as_uri())
    box = page.get_by_alt_text("Scores of ACT (ours) by pair").bounding_box()
    page.mouse.click(box["x"] + 0.65 * box["width"], box["y"] + 0.2 * box["height"])
    assert page.locator("section:visible h2").all_inner_texts() == ["ACT (ours) on T1-G2"]
    page.get_by_text("All clips").click()
    assert page.locator("img:visible").count() == 2


@pytest.mark.parametrize("term", ["Seen", "Novel", "Gap", "Points", "Interval", "Margin", "Paired", "p"])
def test_a_term_is_explained_once_and_where_it_first_appears(report, term):
    html = report.page.read_text(encoding="utf-8").partition("<body>")[2]
    before, after = html.split(f"<dfn>{term}</dfn>")
    earlier = re.split('<li><p>|<div class="table"|<figure', before)[:-1]
    assert after and not re.search(rf"(?i)\b{term}\b", re.sub(r"<[^>]+>", " ", " ".join(earlier)))


def test_how_a_sheet_was_read_comes_before_its_figures(sheet_report, capsys):
    print_results(sheet_report.summary, sheet_report.page)
    for text in (capsys.readouterr().out, text_of(sheet_report.page)):
        places = [text.index(part) for part in ("π0.5 clearly beats", "68.3%")]
        assert places == sorted(places) and text.index("In …/trials.csv, the column <b>") < places[-1]


def test_a_sheet_is_not_said_to_have_rounds_or_placements(sheet_report):
    text = text_of(sheet_report.page)
    assert "Trials are paired on the same condition." in text and not re.search(r"\brounds?\b", text)
