"""A server that dies, a model that does not download, and a model server that fails."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import emdb
from emdb.models.runtime import hub
from tests.fakes import FakeModels
from tests.footage import make_video
from tests.models.stand_in import Fail, StandIn
from tests.serve.page.steps import MARKUP, ask, submit
from tests.serve.servers import serve_command, serving


def test_a_killed_server_comes_back_with_its_uploads_and_the_page_with_it(db, browser, tmp_path):
    files = [make_video(tmp_path / f"{colour}.mp4", [(colour, 2)]) for colour in ("blue", "green", "red")]
    with browser.new_context() as context:
        page = context.new_page()
        with serve_command(db, "tests.serve.servers") as (_, link):
            page.goto(link)
            expect(page.get_by_role("heading", name="Add your first video")).to_be_visible()
            page.locator("#files").set_input_files(files)
            expect(page.locator(".job [role=status]")).to_have_text(["Reading", "Waiting", "Waiting"])
        expect(page.locator("#offline")).to_contain_text("The server does not answer")
        with serving(db, port=urlsplit(link).port):
            expect(page.locator(".job [role=status]")).to_have_text(["Added"] * 3)
            expect(page.locator(".tile b")).to_have_text([file.name for file in files])
            expect(page.locator("#offline")).to_be_hidden()
    assert len(list((db.path / ".uploads").iterdir())) == 3


def test_an_upload_outlasts_a_failed_download(page, video, monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError("the network is down")

    with monkeypatch.context() as offline:
        offline.setattr("huggingface_hub.snapshot_download", unreachable)
        offline.setattr(FakeModels, "_model", lambda self, role: hub.fetch(self.chosen(role)))
        page.goto("/")
        page.locator("#files").set_input_files(video)
        expect(page.get_by_role("alert")).to_contain_text("Cannot download the model")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".job")).to_contain_text("Added")
    expect(page.get_by_role("alert")).to_have_count(0)


class TestAFailingModelServer:
    @pytest.fixture
    def db(self, fake_models, tmp_path):
        with StandIn(Fail(500, "out of memory")) as server:
            yield emdb.open(tmp_path / "db", server=server.url, model="large")

    def test_is_named_and_search_goes_on(self, ingested, page):
        page.goto("/#/video/colours")
        turn = ask(page, "What happens in the red scene?")
        expect(turn.get_by_role("alert")).to_contain_text("out of memory")
        with page.expect_request("**/api/ask") as again:
            page.get_by_role("button", name="Ask again").click()
        assert again.value.post_data_json["question"] == "What happens in the red scene?"
        page.get_by_role("button", name="Write summary and chapters").click()
        expect(page.locator("#outline").get_by_role("alert")).to_contain_text("out of memory")
        submit(page, "Search", "blue")
        expect(page.locator(".moment").first).to_contain_text("0:12")


def test_a_dead_link_and_a_dead_server_are_explained(ingested, page):
    page.goto(f"/#/video/{MARKUP.replace('/', '%2F')}")
    expect(page.locator("#stage-status")).to_contain_text(f"nothing named “{MARKUP}”")
    page.get_by_role("button", name="Back to the library").click()
    expect(page.locator(".tile")).to_be_visible()
    page.route("**/api/search", lambda route: route.abort())
    submit(page, "Search", "red")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
