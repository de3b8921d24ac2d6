"""Files that a browser does not play as they are, and those with no picture."""

import re

import av
import pytest
from playwright.sync_api import expect

from tests.footage import make_sound, make_video
from tests.ingest.helpers import write_subtitles
from tests.serve.page.steps import submit

SHOWS = """(channel) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(document.getElementById("player"), 0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3).every((v, n) => v > 100 === (n === channel));
}"""
BLUE = 2


def expect_sound(page):
    """Polled by hand, as the page's policy forbids the `eval` that Playwright's own waiting uses."""
    while not page.locator("#player").evaluate("(player) => player.webkitAudioDecodedByteCount"):
        page.wait_for_timeout(50)


def with_ac3(source, path):
    with av.open(source) as old, av.open(path, "w") as new:
        picture, sound = new.add_stream_from_template(old.streams.video[0]), new.add_stream("ac3", 48_000)
        for packet in old.demux():
            if packet.stream.type == "audio":
                for frame in packet.decode():
                    frame.pts = None
                    new.mux(sound.encode(frame))
            elif packet.size:
                packet.stream = picture
                new.mux(packet)
    return path


@pytest.mark.parametrize("name", ["late.mp4", "ac3.mkv"])
def test_a_link_opens_at_its_second_with_sound(db, page, tmp_path, name):
    if name == "ac3.mkv":
        source = with_ac3(make_video(tmp_path / "aac.mp4", sound=True), tmp_path / name)
    else:
        source = make_video(tmp_path / name, sound=True, container_options={"output_ts_offset": "10"})
    db.ingest(source, only="frames")
    page.goto(f"/#/video/{source.stem}?t=13")
    player = page.locator("#player")
    expect(player).to_have_attribute("src", re.compile(r"playable(&|\?|$)"))
    expect(page.locator("#player-notice")).to_be_empty()
    expect(player).to_have_js_property("readyState", 4)
    expect_sound(page)
    assert page.evaluate(SHOWS, BLUE) and player.evaluate("(player) => player.currentTime") >= 13
    assert player.evaluate("(player) => player.duration") == pytest.approx(18, abs=0.3)


def test_stored_frames_stand_in_for_a_picture_that_the_browser_cannot_decode(db, page, tmp_path):
    db.ingest(make_video(tmp_path / "old.avi", codec="mpeg4", sound=True), only="frames")
    page.goto("/#/video/old?t=13")
    expect(page.locator("#player-notice")).to_contain_text("Showing the stored frames, with the sound")
    expect(page.locator("#still")).to_have_attribute("src", re.compile(r"time_s=1[3-7](&|\?|$)"))
    expect_sound(page)


def test_stored_frames_stand_in_for_a_source_that_is_gone(db, page, video):
    db.ingest(video, only="frames")
    video.unlink()
    page.goto("/#/video/colours?t=17")
    expect(page.locator("#player-notice")).to_contain_text("is gone")
    expect(page.locator("#still")).to_have_js_property("naturalWidth", 96)
    expect(page.locator("#still")).to_have_attribute("src", re.compile(r"time_s=17(&|\?|$)"))
    expect(page.locator("#clock")).to_have_text("0:18 / 0:18")


def test_a_podcast_plays_with_its_words_and_asks_for_no_frame(db, page, tmp_path):
    write_subtitles(podcast := make_sound(tmp_path / "podcast.mp3", 30), "The harbour bridge opened.")
    db.ingest(podcast)
    failed = []
    page.on("response", lambda response: response.ok or failed.append(response.url))
    page.goto("/")
    expect(page.locator(".tile .thumbnail.sound")).to_be_visible()
    submit(page, "Search", "harbour bridge")
    page.locator(".moment .card-link").first.click()
    expect(page.locator("#caption")).to_have_text("The harbour bridge opened.")
    expect(page.locator("#video-facts")).to_contain_text("Sound only")
    expect_sound(page)
    page.get_by_role("slider", name="Timeline").hover()
    expect(page.locator(".lane-name")).to_have_text(["Speech"])
    expect(page.locator("#player-notice")).to_be_empty()
    assert not failed
