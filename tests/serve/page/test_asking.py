"""Asking, searching and reading beside the player."""

import re
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from emdb.store.sql.views import VIEWS
from tests.fakes import FakeLanguageModel
from tests.footage import make_video
from tests.serve.page.steps import MARKUP, add_path, ask, downloaded, scrub_to, seek_by, submit

SPEECH = """1
00:00:01,000 --> 00:00:03,000
The café opens at 0:15 and the

2
00:00:05,280 --> 00:00:09,000
kettle & x < y boils

3
00:00:13,000 --> 00:00:15,000
Goodbye.
"""


@pytest.fixture
def spoken(db, video):
    video.with_suffix(".srt").write_text(SPEECH, "utf-8")
    db.ingest(video)
    return db


@pytest.fixture
def two_videos(ingested, tmp_path):
    scenes, tags = [("red", 4), ("yellow", 4), ("red", 4)], {"creation_time": "2024-05-17T10:00:00Z"}
    ingested.ingest(make_video(tmp_path / "work" / "paint.mp4", scenes, tags=tags))
    ingested.tag("paint", "diy")
    return ingested


def test_a_new_user_adds_a_video_asks_and_plays_the_evidence(page, video):
    page.goto("/")
    expect(page.get_by_role("heading", name="Add your first video")).to_be_visible()
    add_path(page, f'"{video}"')
    expect(page.locator(".job")).to_contain_text("Added")
    page.locator(".tile").click()
    expect(page.locator("#player")).to_have_js_property("videoWidth", 96)

    turn = ask(page, "What happens in the green scene?")
    card = turn.locator(".evidence").first
    expect(card).to_contain_text("The scene is green")
    expect(turn.locator(".answer-text")).to_contain_text("green")
    expect(card.locator(".box").first).to_have_text("square")
    assert 6 <= seek_by(page, card.locator(".card-link")) < 12
    assert downloaded(page, card.get_by_role("button", name="Clip"))[4:8] == b"ftyp"


def test_a_conversation_outlives_a_reload_and_goes_with_its_video(db, page, video, plans):
    plans["What happens next?"] = ["after", "red"]
    db.ingest(video)
    page.goto("/#/video/colours")
    scrub_to(page, 14)
    expect(ask(page, "What is happening here?")).to_contain_text("The scene is blue.")
    ask(page, "When is it red?")
    page.reload()
    expect(page.locator(".question")).to_have_text(["What is happening here?", "When is it red?"])
    expect(ask(page, "What happens next?").locator(".answer-text")).to_contain_text("The scene is green")
    assert seek_by(page, page.locator(".turn .card-link").first) >= 12

    db.forget("colours")
    db.ingest(make_video(video, [("cyan", 2)]))
    page.reload()
    expect(page.get_by_role("heading", name="Ask about this video")).to_be_visible()
    assert "red" not in page.evaluate("() => Object.values(localStorage).join()")


def test_times_are_links_quotes_are_shown_and_every_occurrence_is_marked(two_videos, page, plans):
    plans["What is written about paint?"] = ["fact", "paint"]
    page.goto("/#/video/paint")
    links = ask(page, "Find every time it is red").locator(".answer-text a")
    expect(links).to_have_text(["0:00", "0:08"])
    expect(page.locator("#marks span")).to_have_count(2)
    assert seek_by(page, links.last) == pytest.approx(8, abs=0.5)
    expect(ask(page, "What is written about paint?").locator("blockquote").first).to_have_text("WET PAINT")

    page.get_by_role("link", name="Library").click()
    links = ask(page, "Find every time it is red").locator(".answer-text a")
    hrefs = {link.get_attribute("href") for link in links.all()}
    assert hrefs == {"#/video/colours?t=0", "#/video/paint?t=0", "#/video/paint?t=8"}


def test_choices_and_a_range_apply_only_while_they_are_seen(two_videos, page):
    page.goto("/#/video/colours")
    page.get_by_text("Choices, time range").click()
    page.get_by_label("Choices, one a line").fill("red\nblue")
    page.get_by_label("From", exact=True).fill("soon")
    submit(page, "Ask", "Which colour is shown?")
    expect(page.get_by_role("alert")).to_have_text(re.compile("^“soon” is not a time"))
    page.get_by_label("From", exact=True).fill("13s")
    turn = ask(page, "Which colour is shown?")
    expect(turn).to_contain_text("A. red · B. blue · from 0:13 to the end")
    expect(turn).to_contain_text("Choice B")

    page.get_by_text("Choices, time range").click()
    page.get_by_label("Choices, one a line").fill("red\nblue")
    page.get_by_label("To", exact=True).fill("2")
    page.get_by_text("Choices, time range").click()
    page.goto("/#/video/paint")
    with page.expect_request("**/api/ask") as sent:
        expect(ask(page, "What happens in the yellow scene?")).to_contain_text("The scene is yellow")
    assert sent.value.post_data_json["options"] == []
    assert not sent.value.post_data_json.keys() & {"start_s", "end_s", "after"}


def test_times_are_read_as_people_type_them(page):
    typed = {
        "10s": 10,
        "1m30s": 90,
        " 1 min 30 ": 90,
        "1h30": 5400,
        "2 Minutes": 120,
        "1,5": 1.5,
        "75:30": 4530,
    }
    typed |= {"1:02:03.5": 3723.5, "\uff11:\uff13\uff10": 90}
    typed |= dict.fromkeys(["", "s", "1 30", "-5", "1:75", "1e3", "10x"])
    page.goto("/static/icon.svg")
    script = "async (all) => all.map((await import('/static/js/base/format.js')).parseTime)"
    assert dict(zip(typed, page.evaluate(script, list(typed)), strict=True)) == typed


def test_evidence_is_shown_before_the_model_has_read_the_question(ingested, page, monkeypatch):
    release, generate = threading.Event(), FakeLanguageModel.generate

    def held(*arguments, **options):
        release.wait()
        return generate(*arguments, **options)

    monkeypatch.setattr(FakeLanguageModel, "generate", held)
    page.goto("/#/video/colours")
    try:
        submit(page, "Ask", "What happens in the green scene?")
        expect(page.locator(".candidates .card-link").first).to_contain_text("0:06")
        expect(page.locator(".turn")).not_to_contain_text("The scene is")
    finally:
        release.set()
    expect(page.locator(".answer-text")).to_have_text("The scene is green.")


def test_evidence_comes_first_and_an_answer_streams_beside_a_search(ingested, page, paused_answer):
    page.goto("/#/video/colours")
    submit(page, "Ask", "What happens in the red scene?")
    expect(page.locator(".answer-text")).to_have_text("Well")
    expect(page.locator(".candidates .card-link").first).to_contain_text("0:00")
    submit(page, "Search", "blue")
    expect(page.locator(".moment").first).to_contain_text("0:12")
    paused_answer.release.set()
    page.get_by_role("tab", name="Ask").click()
    expect(page.locator(".turn")).to_contain_text("confident")
    expect(page.locator(".candidates")).to_have_count(0)


def test_the_transcript_follows_the_player_and_is_searched_and_saved(spoken, page, plans):
    plans["What is said about the café?"] = ["fact", "café"]
    page.goto("/#/video/colours")
    scrub_to(page, 7)
    current = page.locator("#speech-list [aria-current]")
    expect(current).to_have_text("0:05kettle & x < y boils")
    expect(current).to_be_in_viewport()
    for typed, marked in [("CAFE", ["café"]), ("the kettle", ["the", "kettle"])]:
        page.get_by_label("Find in transcript").fill(typed)
        expect(page.locator("#speech-list mark")).to_have_text(marked)
        expect(page.locator("#speech-list li:visible")).to_have_count(len(marked))
    saved = downloaded(page, page.get_by_role("button", name="Download SRT"))
    assert saved.decode() == spoken.transcript("colours", "srt")

    page.get_by_label("Clip from").fill("2s")
    assert downloaded(page, page.get_by_role("button", name="Download", exact=True))[4:8] == b"ftyp"
    scrub_to(page, 3)
    expect(page.get_by_label("Clip from")).to_have_value("0:03")

    turn = ask(page, "What is said about the café?")
    expect(turn.locator(".answer-text")).to_contain_text("0:15")
    expect(turn.locator(".answer-text a", has_text="0:15")).to_have_count(0)  # a time of day


def test_the_summary_is_written_and_its_chapters_are_on_the_timeline(db, page, tmp_path):
    marks = [(0, 6, "Opening"), (6, 18, MARKUP)]
    db.ingest(make_video(tmp_path / "film.mkv", chapters=marks))
    page.goto("/#/video/film")
    page.get_by_role("button", name="Write summary and chapters").click()
    expect(page.locator("#chapter-list b")).to_have_text(["Opening", MARKUP])
    expect(page.locator(".lane.chapters div")).to_have_text(["Opening", MARKUP])
    expect(page.locator("#summary p")).to_have_text(db.summary("film").summary)
    assert seek_by(page, page.locator("#chapter-list a").last) == pytest.approx(6, abs=0.5)
    expect(page.locator("#chapter-list [aria-current] b")).to_have_text(MARKUP)


def test_the_timeline_follows_the_player_and_is_saved_as_notes(spoken, page):
    page.goto("/#/video/colours")
    page.get_by_role("tab", name="Timeline").click()
    episodes = page.locator("#episode-list a")
    expect(episodes.nth(0)).to_contain_text("kettle & x < y boils")
    page.get_by_role("button", name="Build all memories").click()
    expect(episodes.nth(1)).to_contain_text("The scene is green")
    expect(page.locator("#build-memories")).to_be_empty()
    assert seek_by(page, episodes.last) == pytest.approx(12, abs=0.5)
    expect(page.locator("#episode-list [aria-current]")).to_contain_text("Goodbye.")
    notes = downloaded(page, page.get_by_role("button", name="Download notes"))
    assert notes.decode() == spoken.timeline("colours", format="markdown")


def test_search_keeps_its_scope_and_takes_filters_and_pictures(two_videos, page, tmp_path):
    sources = page.locator(".moment:not(.weak) .source")
    page.goto("/")
    submit(page, "Search", "yellow")
    assert seek_by(page, page.locator(".moment .card-link").first) >= 4
    expect(page.locator("#video-title")).to_have_text("paint.mp4")
    submit(page, "Search", "blue")
    expect(sources).to_have_text(["colours.mp4"])

    scrub_to(page, 1)
    page.get_by_role("button", name="This frame").click()
    expect(sources).to_have_count(3)
    for label, value in [("Tag", "diy"), ("Folder", str(tmp_path / "work")), ("Recorded from", "2024-05-17")]:
        page.locator("#search").get_by_role("button", name="Filters").click()
        field = page.locator("#filters").get_by_label(label)
        (field.fill if label.startswith("Recorded") else field.select_option)(value)
        page.get_by_role("button", name="Done").click()
        expect(sources).to_have_text(["paint.mp4"] * 2)
        page.locator("#search").get_by_role("button", name="Drop the filter").click()
        expect(sources).to_have_count(3)

    Image.new("RGB", (3000, 2000), "green").save(tmp_path / "lawn.png")
    page.locator("#picture").set_input_files(tmp_path / "lawn.png")
    expect(page.locator(".moment:not(.weak) .card-link")).to_have_text(["0:06\u20130:12"])
    page.get_by_role("button", name="Remove picture").click()
    submit(page, "Search", "a giraffe")
    expect(page.get_by_role("heading", name="Nothing like that was found")).to_be_visible()
    expect(page.locator(".moment")).to_have_count(0)
    page.get_by_text("Show the nearest moments").click()
    expect(page.locator(".moment").first).to_contain_text("Weak match")


def test_a_phone_keeps_play_and_the_transcript_by_the_player(spoken, page, url):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/#/video/colours")
    submit(page, "Search", "red green blue")
    expect(page.locator("#moments [role=status]")).to_be_visible()
    for near in (page.locator("#player"), page.get_by_role("button", name="Play")):
        expect(near).to_be_in_viewport(ratio=1)
    page.get_by_role("tab", name="Transcript").click()
    expect(page.locator("#speech-list a").last).to_be_in_viewport(ratio=1)
    assert page.locator("main").evaluate("(main) => main.scrollWidth") <= 360

    for key, time_s in [("ArrowDown", 6), ("ArrowRight", 11), ("ArrowUp", 6)]:
        page.get_by_role("slider", name="Timeline").press(key)
        expect(page.locator("#player")).to_have_js_property("currentTime", time_s)
    page.get_by_role("button", name="Copy link to this moment").press("Enter")
    expect(page.locator("#toast")).to_contain_text("0:06")
    assert page.evaluate("() => navigator.clipboard.readText()") == f"{url}/#/video/colours?t=6"
    page.keyboard.press("/")
    expect(page.get_by_role("textbox", name="Question")).to_be_focused()


def test_the_sql_console_runs_every_example_and_shows_text_as_text(spoken, page):
    page.goto("/#/sql")
    expect(page.get_by_label("Query")).to_be_visible()
    for example in page.locator("#examples button").all():
        with page.expect_response("**/api/sql") as response:
            example.click()
        assert response.value.ok, response.value.text()
    listed = {row["view"]: row["columns"].split(", ") for row in response.value.json()["rows"]}
    assert listed.keys() == VIEWS.keys()
    assert listed["speech"] == spoken.sql("FROM speech").column_names

    typed = f"""SELECT video_id, start_s::FLOAT::DOUBLE AS start_s, '{MARKUP}' AS "{MARKUP}",
        9007199254740993, repeat('word ', 30) FROM speech, range(1001) WHERE text LIKE 'kettle%'"""
    query = page.get_by_label("Query")
    query.fill(typed)
    page.reload()
    expect(query).to_have_value(typed)
    query.press("Control+Enter")
    cells = page.locator("tbody tr").first.locator("td")
    expect(cells).to_have_text(["colours", "5.28", MARKUP, "9007199254740993", "word " * 30])
    assert cells.last.bounding_box()["width"] > 300
    expect(page.locator("th").nth(2)).to_have_text(MARKUP)
    assert len(downloaded(page, page.locator("#save-csv")).splitlines()) == 1 + 1001
    assert seek_by(page, page.locator("td a").first) == pytest.approx(5.28, abs=0.5)

    page.get_by_role("link", name="SQL").click()
    query.fill("SELECT * FROM nowhere")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text("nowhere")
