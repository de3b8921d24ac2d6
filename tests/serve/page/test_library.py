"""Adding, finding, tagging and removing videos."""

import shutil

from playwright.sync_api import expect

from tests.footage import make_video
from tests.serve.page.steps import MARKUP, add_path

SUBTITLES = "1\n00:00:01,000 --> 00:00:03,000\nthe kettle boils\n"


def test_a_folder_shows_its_progress_and_then_what_became_of_each_file(db, page, tmp_path, paused_ingest):
    folder = tmp_path / "films"
    db.ingest(
        make_video(folder / name, [(colour, 2)]) for name, colour in [("m.mp4", "red"), ("z.mp4", "cyan")]
    )
    make_video(folder / "z.mp4", [("blue", 2)])
    shutil.copy(make_video(folder / "a.mp4", [("green", 2)]), folder / "b.mp4")
    (folder / "c.mp4").write_text("not a video")
    page.goto("/")
    add_path(page, folder)
    expect(page.locator(".job [role=status]")).to_have_text("1 of 5")
    page.reload()
    expect(page.locator(".job [role=status]")).to_have_text("1 of 5")

    page.locator(".tile", has_text="m.mp4").hover()
    paused_ingest.release.set()
    expect(page.locator(".job [role=status]")).to_have_text("5 files")
    expect(page.locator(".tile b")).to_have_text(["m.mp4", "z.mp4", "a.mp4", "z.mp4"])
    page.get_by_text("Each file").click()
    expect(page.locator(".tile b")).to_have_text(["a.mp4", "m.mp4", "z.mp4", "z.mp4"])
    outcomes = ["Added", "Duplicate", "Failed", "Unchanged", "Added"]
    expect(page.locator(".files .badge")).to_have_text(outcomes)


def test_a_failed_job_is_shown_when_the_page_is_next_opened(api, page, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    api.post("/ingest", json={"path": str(tmp_path / "notes.mp4")})
    page.goto("/")
    expect(page.get_by_role("alert")).to_have_text("notes.mp4 is text, not a video")
    page.get_by_role("button", name="Dismiss", exact=True).click()
    expect(page.locator(".job")).to_have_count(0)

    add_path(page, tmp_path / "missing")
    expect(page.locator("#add").get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#add").get_by_role("alert")).to_contain_text("no file or folder")


def test_an_ingest_is_stopped_and_its_video_resumed(db, page, video, paused_ingest):
    page.goto("/")
    add_path(page, video)
    paused_ingest.reached.wait()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".job")).to_contain_text("Stopping")
    paused_ingest.release.set()
    expect(page.locator(".job")).to_contain_text("Stopped")
    expect(page.locator(".tile")).to_contain_text("Partial")
    page.locator("#tiles").get_by_role("button", name="Resume").click()
    expect(page.locator(".job")).to_contain_text("Added")
    expect(page.locator(".tile .flag")).to_have_count(0)
    assert db.video("colours").status == "ready"


def test_chosen_and_dropped_files_are_added_with_their_subtitles(db, page, video, tmp_path):
    (tmp_path / "other name.srt").write_text(SUBTITLES)
    page.goto("/")
    expect(page.get_by_role("heading", name="Add your first video")).to_be_visible()
    page.locator("#files").set_input_files([video, tmp_path / "other name.srt"])
    dropped = page.evaluate_handle(
        """([bytes, words]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([words.replace("kettle", "milk")], "Paint.en.srt"));
            transfer.items.add(new File([new Uint8Array(bytes)], "paint.mp4"));
            transfer.items.add(new File(["words"], "notes.mp4"));
            return transfer;
        }""",
        [list(make_video(tmp_path / "paint.mp4", [("yellow", 4)]).read_bytes()), SUBTITLES],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator(".job [role=status]")).to_have_text(["Failed", "Added", "Added"])
    expect(page.get_by_role("alert")).to_have_text("notes.mp4 is text, not a video")
    assert [db.speech(name)[0].text for name in ("colours", "paint")] == [
        "the kettle boils",
        "the milk boils",
    ]


def test_leaving_during_an_upload_asks_for_confirmation(page, video):
    page.route("**/api/ingest/*", lambda route: None)  # never answered
    page.goto("/")
    page.get_by_role("button", name="Add video").click()
    page.locator("#files").set_input_files(video)
    expect(page.locator(".job")).to_contain_text("Copying")
    with page.expect_event("dialog") as dialog:
        page.evaluate("() => { setTimeout(() => location.reload()); }")
    assert dialog.value.type == "beforeunload"
    dialog.value.dismiss()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job")).to_have_count(0)


def test_a_video_forgotten_while_it_is_added_ends_its_job(db, page, video, monkeypatch):
    monkeypatch.setattr("emdb.store.search.LibrarySearch.refresh_index", lambda _: db.forget("colours"))
    page.goto("/")
    add_path(page, video)
    expect(page.locator(".job")).to_contain_text("Removed meanwhile")


def test_tiles_are_sorted_found_tagged_and_removed(db, page, tmp_path):
    years = {"IMG_42.mp4": 2023, "IMG_5.mp4": 2021, "Cafe\u0301.mp4": 2022}
    files = [
        make_video(
            tmp_path / "hidden" / name, [("red", 1)], tags={"creation_time": f"{year}-05-17T10:00:00Z"}
        )
        for name, year in years.items()
    ]
    db.ingest(files, only="frames")
    large, small, cafe = years
    names = page.locator(".tile b")
    page.goto("/")
    expect(names).to_have_text([cafe, small, large])
    page.get_by_label("Sort by").select_option("newest")
    expect(names).to_have_text([large, cafe, small])
    for typed, found in [("img 42", [large]), ("cafe", [cafe]), ("hidden", []), ("IMG", [large, small])]:
        page.get_by_label("Filter by name").fill(typed)
        expect(names).to_have_text(found)

    page.get_by_label(f"Select {small}").check()
    page.get_by_role("button", name="All", exact=True).click()
    page.locator("#selection").get_by_role("button", name="Tag").click()
    page.get_by_label("New tags").fill(f"trip, {MARKUP}")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Remove the tag trip").click()
    expect(page.locator("#tags-own .chip")).to_have_text([MARKUP])
    page.keyboard.press("Escape")
    assert [db.video(file).tags for file in files] == [(MARKUP,), (MARKUP,), ()]

    for verdict, left in [("Cancel", [large, small]), ("Remove", [small])]:
        page.locator("#tiles li").first.get_by_role("button", name="Remove").click()
        expect(page.get_by_role("alertdialog")).to_contain_text(f"Remove “{large}”?")
        page.get_by_role("alertdialog").get_by_role("button", name=verdict).click()
        expect(names).to_have_text(left)
    assert len(db.videos()) == 2 and files[0].exists()
