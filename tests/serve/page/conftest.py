"""The page in a real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serve.page.steps import PATIENCE_MS
from tests.serve.servers import TOKEN

# Chromium otherwise calls its maker's services in the background.
OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)


@pytest.fixture
def page(url, browser):
    """Logged in. Fails the test if a script throws, the CSP is broken, or a request leaves the server."""
    faults = []
    with browser.new_context(base_url=url, permissions=["clipboard-read", "clipboard-write"]) as context:
        key = context.request.post("/api/login", data={"token": TOKEN}).json()["key"]
        context.add_init_script(f"""if (location.host) localStorage.setItem("emdb:key", '"{key}"')""")
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda sent: sent.url.startswith("http") and url not in sent.url and faults.append(sent),
        )
        yield page
    assert not faults
