"""What a browser sees before and after it logs in."""

import pytest
from playwright.sync_api import expect

from tests.serve.servers import TOKEN, serve_command


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own, which has never logged in."""
    pages = []

    def open_page(address):
        pages.append(browser.new_page())
        pages[-1].goto(address)
        return pages[-1]

    yield open_page
    for page in pages:
        page.close()


def test_the_printed_link_logs_one_browser_in_and_leaves_the_address_bar(ingested, new_page):
    with serve_command(ingested) as (_, link):
        page = new_page(link)
        expect(page.locator(".tile img")).not_to_have_js_property("naturalWidth", 0)
        assert "token" not in page.url
        assert page.evaluate("document.cookie") == ""

        page.goto("about:blank")
        page.goto(link)  # used, but this browser is still logged in
        expect(page.locator(".tile")).to_be_visible()

        other = new_page(link)
        expect(other.locator("#login").get_by_role("alert")).to_contain_text("already used")
        expect(other.locator(".tile")).to_have_count(0)


def test_a_browser_that_is_not_logged_in_is_told_how_and_keeps_its_place(ingested, url, new_page):
    page = new_page(f"{url}/#/video/colours?t=13")
    expect(page.locator("#login")).to_contain_text("Open the link that emdb serve printed")
    expect(page.get_by_role("button", name="Add video")).to_be_hidden()
    for token in ("wrong", f" {TOKEN} "):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#login").get_by_role("alert")).to_have_count(int(token == "wrong"))
    expect(page.locator("#clock")).to_contain_text("0:13 /")

    page.context.clear_cookies()
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()
    page.goto(f"{url}/#token={TOKEN}")  # only the fragment changes, so the page does not load again
    expect(page.locator(".tile")).to_be_visible()
    assert "token" not in page.url
