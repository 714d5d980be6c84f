import pytest

from pairlab.report.write import write_report
from tests.analysis.studies import AWKWARD_NAMES, factor_study, study, with_mishaps

A4_TEXT_WIDTH = 688
SPILLING = """() => [...document.querySelectorAll('body *')].filter(element =>
    element.getBoundingClientRect().right > document.body.getBoundingClientRect().right + 1
    || element.scrollWidth > element.clientWidth + 1 && element.clientWidth > 0
).map(element => element.outerHTML.slice(0, 80))"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "size", "policies"),
    [(study, 2, ["act"]), (study, 30, AWKWARD_NAMES), (factor_study, (3, 2, 3), AWKWARD_NAMES[-1:])],
    ids=["least", "most", "three factors"],
)
def test_it_needs_no_other_file_and_fits_every_width(browser, tmp_path, make, size, policies):
    report = write_report(*with_mishaps(*make(size, policies)), tmp_path)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.page.as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [report.page.as_uri()]
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == len(
        report.figures
    )
    assert page.locator("#results td:first-child").all_inner_texts() == policies
    assert "<b>dropped</b>" in page.inner_text("#notes")
    assert page.locator(".findings li > p").all_inner_texts() == report.summary["findings"]
    for media, width in [
        ("screen", 320),
        ("screen", 768),
        ("screen", 930),
        ("screen", 1280),
        ("print", A4_TEXT_WIDTH),
    ]:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(SPILLING) == [], (media, width)
