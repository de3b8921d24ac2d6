from playwright.sync_api import expect

from tests.meeting import make_meeting


def test_a_speaker_is_named_on_the_page(db, page, tmp_path):
    db.ingest(make_meeting(tmp_path / "call.wav", has_names=False))
    page.goto("/#/video/call")
    names = page.locator("#speech-list .speaker")
    expect(names).to_have_text(["Speaker 1", "Speaker 2"] * 2)
    page.get_by_role("button", name="Speakers").click()
    field = page.get_by_label("Name of Speaker 2")
    field.fill(" ")
    field.press("Enter")
    expect(page.locator("#speakers-error")).to_contain_text("plain text")
    field.fill("<b>Owen</b>")
    field.press("Enter")
    expect(names).to_have_text(["Speaker 1", "<b>Owen</b>"] * 2)
    expect(page.get_by_label("Name of <b>Owen</b>")).to_be_focused()
    assert db.speech("call")[1].speaker == "<b>Owen</b>"
