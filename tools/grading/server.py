"""A loopback HTTP server that shows the marking page and stores its entries."""

import json
import secrets
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .gradebook import Gradebook
from .marks import MarkError
from .page import render_page, write_page
from .sheet import SheetError

MAX_REQUEST_SIZE = 100_000  # bytes


class MarkingHandler(SimpleHTTPRequestHandler):
    """Responds only under the random path `root`, which other sites and local users lack."""

    def __init__(self, gradebook: Gradebook, root: str, *request: Any) -> None:
        self.gradebook, self.root = gradebook, root
        super().__init__(*request, directory=str(gradebook.paths.marking))

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if not self.path.startswith(self.root):
            self.send_error(404)
            return False
        self.path = self.path[len(self.root) - 1 :]
        return True

    def do_GET(self) -> None:
        if self.path != "/":
            return super().do_GET()
        try:
            self.send_text(200, "text/html", render_page(self.gradebook))
        except SheetError as error:
            self.send_text(500, "text/plain", str(error))

    def do_POST(self) -> None:
        try:
            if (length := int(self.headers["Content-Length"])) > MAX_REQUEST_SIZE:
                raise MarkError(f"the comment is longer than {MAX_REQUEST_SIZE:,} bytes")
            self.gradebook.enter_written(**json.loads(self.rfile.read(length)))
        except (ValueError, TypeError, OSError) as error:
            self.send_text(400, "text/plain", str(error))
        else:
            self.send_text(200, "text/plain", "saved")

    def send_text(self, status: int, content_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode(errors="backslashreplace"))

    def log_message(self, *_: Any) -> None:
        pass


def create_server(gradebook: Gradebook) -> tuple[ThreadingHTTPServer, str]:
    """Return a server bound to the loopback interface, and the marking page's URL."""
    write_page(gradebook)
    root = f"/{secrets.token_urlsafe(16)}/"
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(MarkingHandler, gradebook, root))
    return server, f"http://127.0.0.1:{server.server_port}{root}"
