"""The API token, the login link and the browser's cookie."""

import stat

import pytest

from emdb.errors import InputError
from emdb.serve.token_file import load_token, token_path
from tests.serve.servers import TOKEN, client_of, serve_command, serving


@pytest.fixture
def stranger(url):
    with client_of(url, token=None) as client:
        yield client


def test_every_route_needs_the_token(ingested, api, stranger):
    job_id = api.post("/ingest", json={"path": "none"}).json()["job_id"]
    paths = {**api.get("/openapi.json").json()["paths"], "/api/openapi.json": ["get"]}
    del paths["/api/login"]
    assert "/api/videos/{video}/source" in paths
    for path, methods in paths.items():
        address = path.removeprefix("/api").format(video="colours", job_id=job_id, name="a.mp4")
        for method in methods:
            for header in (b"", b"Bearer", b"Bearer wrong", b"Bearer \xe9"):
                refused = stranger.request(method, address, json={}, headers={b"Authorization": header})
                assert refused.status_code == 401, (method, path)
    assert "Authorization: Bearer" in refused.json()["error"]
    assert len(ingested.videos()) == len(api.get("/jobs").json()) == 1


def test_a_browser_needs_both_its_cookie_and_its_key(stranger):
    assert stranger.post("/login", json={"token": "wrong"}).status_code == 401
    assert not stranger.cookies
    reply = stranger.post("/login", json={"token": TOKEN})
    key, cookie = reply.json()["key"], reply.headers["set-cookie"]
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert TOKEN not in cookie + key

    assert stranger.get("/videos", headers={"X-Emdb-Key": key}).status_code == 200
    assert stranger.get("/videos", params={"key": key}).status_code == 200
    assert stranger.get("/videos").status_code == 401  # all that a server on another port would learn
    stranger.cookies.clear()
    assert stranger.get("/videos", params={"key": key}).status_code == 401


def test_two_servers_keep_separate_logins(db, url, stranger):
    with serving(db) as other_url:
        keys = {
            address: stranger.post(f"{address}/api/login", json={"token": TOKEN}).json()["key"]
            for address in (url, other_url)
        }
        for address, key in keys.items():
            assert stranger.get(f"{address}/api/videos", params={"key": key}).status_code == 200
        assert stranger.get(f"{other_url}/api/videos", params={"key": keys[url]}).status_code == 401


def test_the_link_works_once_and_the_token_is_never_printed(db, monkeypatch):
    monkeypatch.delenv("EMDB_TOKEN")
    with serve_command(db) as (process, link):
        url, link_token = link.split("/#token=")
        token = token_path().read_text().strip()
        with client_of(url, token=None) as browser, client_of(url, token) as script:
            statuses = [browser.post("/login", json={"token": link_token}).status_code for _ in range(2)]
            assert statuses == [200, 401]
            assert script.get("/videos").json() == []
        process.terminate()
        output, errors = process.communicate(timeout=120)
    assert output == ""  # a new link is printed only on a terminal
    assert str(token_path()) in errors
    assert token not in link + errors


def test_the_token_file_is_private_and_lasts(monkeypatch):
    assert load_token() == TOKEN
    assert not token_path().exists()

    monkeypatch.delenv("EMDB_TOKEN")
    token = load_token()
    assert load_token() == token != TOKEN
    assert stat.S_IMODE(token_path().stat().st_mode) == 0o600

    token_path().chmod(0o644)
    with pytest.raises(InputError, match="other accounts have access"):
        load_token()
    token_path().unlink()
    assert load_token() != token

    token_path().write_bytes(b"")
    with pytest.raises(InputError, match="delete it"):
        load_token()


@pytest.mark.parametrize("token", ["short", "a token with spaces in it", "é" * 20])
def test_an_unusable_token_is_refused_without_being_shown(monkeypatch, token):
    monkeypatch.setenv("EMDB_TOKEN", token)
    with pytest.raises(InputError, match="EMDB_TOKEN must hold 16") as refusal:
        load_token()
    assert token not in str(refusal.value)
