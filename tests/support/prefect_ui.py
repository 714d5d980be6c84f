def score_in_form(browser, prefect, run, reached, **typed):
    """As a person would, in Prefect's own UI. `typed` fills the text fields, by their labels."""
    with browser.new_page(viewport={"width": 1280, "height": 1200}) as page:
        page.set_default_timeout(120_000)
        page.goto(f"{prefect.url}/runs/flow-run/{run['id']}")
        prefect.log_in(page)
        page.get_by_role("button", name="Open menu").click()
        page.get_by_role("menuitem", name="Resume").click()
        assert page.get_by_alt_text("How it ended").evaluate("picture => picture.decode().then(() => true)")
        form = page.get_by_role("dialog")
        form.get_by_text("Select").first.click()
        page.get_by_role("option", name=reached, exact=True).click()
        for label, text in typed.items():
            form.get_by_label(label).fill(text)
        page.screenshot(path="/tmp/shots/form.png")
        with page.expect_response("**/resume") as reply:
            form.get_by_role("button", name="Resume").click()
        assert reply.value.json()["status"] == "ACCEPT"
