"""Open the marking page, and save each mark and comment that is entered on it."""

import webbrowser

from ..grading.page import write_page
from ..grading.server import create_server
from .commands import create_parser, open_gradebook


def main(arguments: list[str] | None = None) -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    options = parser.parse_args(arguments)
    with open_gradebook(parser, options) as gradebook:
        server, url = create_server(gradebook)
        print(f"Mark at {url}\nPress Ctrl+C when you have finished.", flush=True)
        with server:
            if not options.no_browser:
                webbrowser.open(url)
            try:
                server.serve_forever()
            finally:
                write_page(gradebook)


if __name__ == "__main__":
    main()
