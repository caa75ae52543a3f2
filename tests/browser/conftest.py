"""Browser test fixtures: one server and Chromium per test process, and a new visitor per test."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from browser.driver import DEFAULT_VIEWPORT, App, get_launch_options, launch_chromium, run_server
from support.dashboard import dashboard, fast_app_test, job_names  # noqa: F401


@pytest.fixture(scope="session")
def playwright():
    if not get_launch_options()["executable_path"]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium was not found on PATH.")
    with sync_playwright() as instance:
        yield instance


@pytest.fixture(scope="session")
def chromium(playwright):
    """A browser for additional visitors and for local files."""
    return launch_chromium(playwright)


@pytest.fixture(scope="session")
def server_stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def server(server_stack):
    return server_stack.enter_context(run_server())


@pytest.fixture
def restart_server(server, server_stack):
    """A function that kills the shared server, and starts another on its port."""

    def restart_on_same_port():
        server_stack.close()
        server_stack.enter_context(run_server(port=int(server.rpartition(":")[2])))

    return restart_on_same_port


@pytest.fixture(scope="session")
def shared_app(playwright, server, tmp_path_factory):
    """One tab with a profile on disk: its compiled-script cache halves the cost of a page load."""
    profile_directory = tmp_path_factory.mktemp("profile")
    context = playwright.chromium.launch_persistent_context(
        profile_directory, **get_launch_options()
    )
    return App(None, server, context=context)


@pytest.fixture
def app(shared_app):
    """The shared tab, reset to a first-time visitor."""
    page, url = shared_app.page, shared_app.url
    shared_app.external_requests.clear()
    shared_app.script_errors.clear()
    yield shared_app
    external_requests, script_errors = [*shared_app.external_requests], [*shared_app.script_errors]
    shared_app.url = url
    for other_page in set(page.context.pages) - {page}:
        other_page.close()
    page.context.set_offline(False)
    page.goto(f"{url}/_stcore/health")  # ends the session, and keeps the renderer process
    page.evaluate("localStorage.clear(), sessionStorage.clear()")
    page.context.clear_cookies()
    page.set_viewport_size(DEFAULT_VIEWPORT)
    page.emulate_media(color_scheme="light")
    assert external_requests == []
    assert script_errors == []
