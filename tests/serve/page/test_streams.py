"""A live stream on the page."""

from playwright.sync_api import expect

from tests.ingest.live.playlists import record, serving_folder
from tests.serve.page.steps import PATIENCE_MS
from tests.serve.page.test_playing import BLUE, SHOWS, expect_sound

RED, GREEN = 0, 1
_STATE = """({ currentTime, readyState, paused, buffered }) => ({
    time_s: currentTime, readyState, paused,
    buffered: Array.from(buffered, (_, n) => [buffered.start(n), buffered.end(n)]),
})"""


def expect_colour(page, channel, from_s):
    for _ in range(PATIENCE_MS // 50):
        state = page.locator("#player").evaluate(_STATE)
        if page.evaluate(SHOWS, channel) and state["time_s"] >= from_s:
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"{state} {page.locator('#player-notice').inner_text()}")


def test_it_plays_over_pieces_and_gaps_and_goes_on_as_it_grows(db, page, tmp_path):
    options = {"only": "frames", "making": {"sound": True, "fps": 10}}
    record(db, tmp_path, [("red", 9)], **options)
    record(db, tmp_path, [("blue", 9)], at_s=100_000, **options)
    page.goto("/#/video/door?t=7")
    expect(page.locator("#video-title")).to_have_text("door")
    expect_colour(page, RED, 7)
    page.locator("#player").evaluate("(player) => { player.muted = true; player.play(); }")
    expect_colour(page, BLUE, 100_000)
    expect_sound(page)
    record(db, tmp_path, [("green", 8)], at_s=100_009, **options)
    page.locator("#player").evaluate("(player) => { player.currentTime = 100008.5; }")
    expect_colour(page, GREEN, 100_009)
    expect(page.locator("#clock")).to_contain_text("/ 27:46:57")
    page.locator("#player").evaluate("(player) => { player.currentTime = 2; }")
    expect_colour(page, RED, 2)


def test_the_page_cannot_have_a_url_opened_or_stored(db, api, tmp_path):
    with serving_folder(tmp_path) as site:
        url = site.url.replace("//", "//user:s3cret@")
        for extra in ({}, {"must_exist": False}, {"live": True}):
            reply = api.post("/ingest", json={"path": url, **extra})
            assert reply.status_code in (400, 422) and "s3cret" not in reply.text
    assert site.requests == [] and api.get("/jobs").json() == []
