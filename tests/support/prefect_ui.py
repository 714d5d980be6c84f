"""Prefect's own form, in a browser."""

from contextlib import contextmanager


class RunPage:
    def __init__(self, page):
        self.page, self.form = page, page.get_by_role("dialog")

    def open(self):
        self.page.get_by_role("button", name="Open menu").click()
        self.page.get_by_role("menuitem", name="Resume").click()
        self.form.get_by_text("What the stages mean").wait_for()

    def close(self):
        self.form.get_by_role("button", name="Cancel").click()
        self.form.wait_for(state="hidden")

    def fill(self, reached, **typed):
        """`typed` fills the text fields, by their labels."""
        self.open()
        assert self.form.locator("img").evaluate("image => image.decode().then(() => true)")
        self.form.get_by_text("Select").first.click()
        self.page.get_by_role("option", name=reached, exact=True).click()
        for label, text in typed.items():
            self.form.get_by_label(label).fill(text)

    def send(self):
        """The server's verdict."""
        with self.page.expect_response("**/resume") as reply:
            self.form.get_by_role("button", name="Resume").click()
        return reply.value.json()["status"]


@contextmanager
def run_page(browser, prefect, run):
    with browser.new_page(viewport={"width": 1280, "height": 650}) as page:
        page.set_default_timeout(120_000)
        page.goto(f"{prefect.url}/runs/flow-run/{run['id']}")
        prefect.log_in(page)
        yield RunPage(page)
