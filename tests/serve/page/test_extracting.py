from playwright.sync_api import expect

from tests.scripted_rows import add_talk, scripted
from tests.serve.page.steps import MARKUP, downloaded


def test_a_table_from_its_fields_to_a_view_and_a_moment(db, page, tmp_path, monkeypatch):
    add_talk(db, tmp_path, "monday", ["Kim: Good morning.", "Kim: I will book the hall."])
    scripted(monkeypatch).rows["hall"] = [{"task": "book the hall", MARKUP: "Kim"}]
    page.goto("/")
    page.get_by_role("link", name="Extract").click()
    fields = page.get_by_role("textbox", name="Fields")
    fields.fill("task, task")
    fields.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("named twice")
    fields.fill(f"task, {MARKUP}, due")
    fields.press("Enter")
    expect(page.locator("#extract-count")).to_have_text("1 row")
    expect(page.locator("#extract th").nth(4)).to_have_text(MARKUP)
    assert b"book the hall,Kim,," in downloaded(page, page.locator("#extract-csv"))

    page.get_by_label("Name of the view").fill("actions")
    page.get_by_role("button", name="Save for SQL").click()
    expect(page.locator("#extract-count")).to_have_text("1 row, saved as actions")
    assert db.sql("SELECT task FROM actions").to_pylist() == [{"task": "book the hall"}]

    page.reload()
    expect(fields).to_have_value(f"task, {MARKUP}, due")
    page.get_by_role("link", name="0:04").click()
    expect(page.locator("#video-title")).to_contain_text("monday")
