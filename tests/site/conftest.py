"""The built site, served from a sub-path, and a browser whose other requests are blocked."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tools.site.pages import SITE


class SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site_url():
    handler = partial(SilentHandler, directory=SITE.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    from tools.site.browser import launch_chromium  # `make test` runs without Playwright

    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser, site_url):
    """Open a page, whose `errors` list collects script errors and failed or external requests."""
    from tools.site.browser import load_page

    def open_page(path, width=1280, base_url=site_url):
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.set_default_timeout(60_000)
        page.errors = []

        def block_request(route):
            page.errors.append(f"external request: {route.request.url}")
            route.abort()

        def check_status(response):
            if response.status >= 400:
                page.errors.append(f"missing file: {response.url}")

        page.route(lambda url: not url.startswith(base_url), block_request)
        page.on("response", check_status)
        page.on("requestfailed", lambda request: page.errors.append(f"failed: {request.url}"))
        page.on("pageerror", lambda error: page.errors.append(f"script error: {error}"))
        load_page(page, base_url + path)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
