"""A Playwright page object for the dashboard, and a launcher for its server."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from kinfold_dashboard.session.entry import OWNER_COOKIE

DEFAULT_VIEWPORT = {"width": 1366, "height": 768}
TIMEOUT_MS = 90_000  # a first run may compile kernels
expect.set_options(timeout=TIMEOUT_MS)

_CHROMIUM_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# Records WebSocket traffic, so that a request that the server has not answered counts as busy.
_INIT_SCRIPT = """
{
  const { send } = WebSocket.prototype;
  const recordReply = () => Object.assign(window, { awaitsReply: false, idleSince: undefined });
  WebSocket.prototype.send = function (message) {
    Object.assign(window, { awaitsReply: true, lastSocket: this });
    this.addEventListener('message', recordReply);
    return send.call(this, message);
  };
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('* { transition: none !important; animation: none !important }');
  document.adoptedStyleSheets.push(sheet);
  const { animate } = Element.prototype;
  Element.prototype.animate = function (keyframes) { return animate.call(this, keyframes, 0); };
}
"""
# The script state is briefly "notRunning" between two reruns, so the idle state must last 80 ms.
_IS_IDLE_SCRIPT = """() => {
  const app = document.querySelector('[data-testid=stApp]');
  const views = [...document.querySelectorAll('[data-testid=stBidiComponentIsolated]')]
    .map((host) => host.shadowRoot?.querySelector('.network-view')).filter(Boolean);
  const isIdle = !window.awaitsReply && app?.dataset.testScriptState === 'notRunning'
    && document.querySelector('[data-testid=stElementContainer]')
    && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
    && views.every((view) => view.ariaBusy === 'false');
  window.idleSince = isIdle ? (window.idleSince ?? performance.now()) : undefined;
  return isIdle && performance.now() - window.idleSince > 80;
}"""


def get_launch_options():
    """Prefer the headless shell, which has no browser interface to render."""
    path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return {"executable_path": path, "args": _CHROMIUM_ARGUMENTS}


def launch_chromium(playwright):
    return playwright.chromium.launch(**get_launch_options())


@contextmanager
def run_server(
    command=(sys.executable, "-m", "kinfold", "--no-browser", "--port"), port=None, **options
):
    """Run `command` with `port` or a free loopback port as its last argument, and yield the URL."""
    if port is None:
        with socket.create_server(("127.0.0.1", 0)) as probe_socket:
            port = probe_socket.getsockname()[1]
    arguments = [*command, str(port)]
    # A test compiles the kernels that it needs; the warmup would compile all, in each server.
    environment = {**options.pop("env", os.environ), "KINFOLD_NO_WARMUP": "1"}
    with (
        TemporaryDirectory() as data_directory,  # a benchmark must not add to the user's projects
        subprocess.Popen(
            arguments,
            stdout=sys.__stderr__,
            env={"KINFOLD_DATA_DIR": data_directory} | environment,
            **options,
        ) as process,
    ):
        try:
            while not _is_listening(port):
                assert process.poll() is None, (
                    f"{arguments} exited before listening on port {port}."
                )
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def _is_listening(port):
    with socket.socket() as probe_socket:
        return probe_socket.connect_ex(("127.0.0.1", port)) == 0


class App:
    def __init__(self, browser, url, color_scheme="light", viewport_size=None, context=None):
        """Open a tab in `context`, or else in a new one, which is another visitor."""
        self.url = url
        self.page = (context or browser.new_context()).new_page()
        width, height = viewport_size or DEFAULT_VIEWPORT.values()
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.emulate_media(color_scheme=color_scheme)
        self.page.add_init_script(_INIT_SCRIPT)
        self.page.set_default_timeout(TIMEOUT_MS)
        self.external_requests, self.script_errors = [], []
        self.page.on("request", self._record_request)
        self.page.on("pageerror", lambda error: self.script_errors.append(error.stack))

    def _record_request(self, request):
        if not request.url.startswith((self.url, "blob:", "data:")):
            self.external_requests.append(request.url)

    def open_page(self, path=""):
        """Load `path` in a new session."""
        self.page.goto(f"{self.url}/{path}")
        return self.wait_until_idle()

    def open_project(self, dashboard):
        """Load the address of the `support.dashboard.Dashboard`, with its owner's cookie."""
        cookie = {"name": OWNER_COOKIE, "value": dashboard.owner_token}
        self.page.context.add_cookies([cookie | {"domain": "127.0.0.1", "path": "/"}])
        return self.open_page(dashboard.path)

    def wait_until_idle(self):
        self.page.evaluate("window.idleSince = undefined")
        self.page.wait_for_function(_IS_IDLE_SCRIPT, polling=20)
        assert self.page.get_by_test_id("stException").count() == 0
        return self

    def interrupt_connection(self):
        """Drop the WebSocket while offline, as a sleeping laptop does, and wait for a new one."""
        self.page.context.set_offline(True)
        self.page.evaluate("window.lastSocket.close()")
        connected_app = self.page.locator("[data-test-connection-state=CONNECTED]")
        expect(connected_app).to_have_count(0)
        self.page.context.set_offline(False)
        expect(connected_app).to_have_count(1)
        return self.wait_until_idle()

    def navigate_to(self, title):
        """Click the navigation link `title`, keeping the session."""
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        return self.wait_until_idle()

    def click_element(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        return self.wait_until_idle()

    def select_option(self, label, option):
        """Select the first option containing `option` in the select box `label`."""
        combobox = self.page.get_by_role("combobox", name=label).first
        combobox.click()
        combobox.fill(option)
        self.page.get_by_role("option").filter(has_text=option).first.click()
        return self.wait_until_idle()

    def fill_input(self, label, value):
        input_element = self.page.get_by_label(label, exact=True).locator("visible=true").first
        input_element.fill(str(value))
        input_element.press("Enter")
        return self.wait_until_idle()

    def upload_files(self, label, files):
        """Upload `files` (name → bytes) through the uploader `label`."""
        uploader = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        input_element = uploader.locator("input[type=file]").element_handle()
        mime_type = "application/octet-stream"
        input_element.set_input_files(
            [{"name": name, "mimeType": mime_type, "buffer": files[name]} for name in files]
        )
        # The uploader element is replaced when the upload completes.
        self.page.wait_for_function("(input) => !input.isConnected", arg=input_element)
        return self.wait_until_idle()

    def wait_for_text(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        return self.wait_until_idle()

    def get_metric(self, label):
        """Return the displayed value of the `st.metric` with `label`."""
        metric_label = self.page.get_by_test_id("stMetricLabel").get_by_text(label, exact=True)
        metric = self.page.get_by_test_id("stMetric").filter(has=metric_label).first
        return metric.get_by_test_id("stMetricValue").inner_text()

    def close_popover(self):
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_test_id("stPopoverBody")).to_be_hidden()
        return self.wait_until_idle()

    def download_file(self, name):
        return self._read_download(self.page.get_by_role("button", name=name))

    def download_table(self, name):
        """Return the CSV download of the table `name`."""
        return self._read_download(self.page.locator(f".st-key-download-{name}-csv button:visible"))

    def _read_download(self, button):
        with self.page.expect_download() as download_info:
            button.click()
        return download_info.value.path().read_bytes()

    def locate_view(self, index=0):
        return self.page.locator(".network-view").nth(index)

    def evaluate_in_view(self, expression, index=0):
        """Evaluate the JavaScript `expression` with `view` bound to the View at `index`."""
        return self.locate_view(index).evaluate(f"({{ view }}) => ({expression})")

    def get_node_position(self, name, index=0):
        """Return the page coordinates of the node `name`."""
        return self.locate_view(index).evaluate(
            """({ view }, name) => {
              const { names, x: xs, y: ys } = view.scene.geometry;
              const node = names.indexOf(name);
              const { x, y } = view.visNetwork.canvasToDOM({ x: xs[node], y: ys[node] });
              const bounds = view.controls.canvas.getBoundingClientRect();
              return [bounds.x + x, bounds.y + y];
            }""",
            name,
        )

    def drag_mouse(self, x, y, dx, dy):
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y + dy, steps=8)
        self.page.mouse.up()
        return self.wait_until_idle()

    def click_node(self, name, index=0):
        self.page.mouse.click(*self.get_node_position(name, index))
        return self.wait_until_idle()
