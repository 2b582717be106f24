"""Convert students' text to HTML in which only delimited TeX is marked for typesetting."""

import re
from html import escape

from partialout.course.autograder.written_answers import Block, render_blocks

# A formula has at most 2,000 characters. Single dollars need a space inside both or neither, and no
# digit outside, so that prices such as "from $5 to $7" and "5$ or 7$" stay text.
MATH = re.compile(
    r"""(?<!\\)(?:
        \$\$(?P<dollars>[^$]{1,2000})\$\$
      | \\\[(?P<brackets>[^$]{1,2000}?)\\\]
      | (?P<environment>\\begin\{(?P<name>[a-z]+\*?)\}[^$]{1,2000}?\\end\{(?P=name)\})
      | \\\((?P<inline_parentheses>[^$]{1,2000}?)\\\)
      | (?<!\d)\$(?P<inline_dollars>(?!\s)[^$]{1,2000}(?<![\s\\])|\s[^$]{1,2000}\s)\$(?!\d)
    )""",
    re.VERBOSE,
)
NOTEBOOK_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'self' file:">
<link rel="stylesheet" href="marking.css">
<main><h1>{title}</h1>{body}</main></html>
"""


def render_math(tex: str, is_display: bool, source: str = "") -> str:
    """Return a span that `marking.js` typesets. It shows `source` until then, or on a TeX error."""
    classes = "math display" if is_display else "math"
    return f'<span class="{classes}" data-tex="{escape(tex)}">{escape(source or tex)}</span>'


def render_text(text: str) -> str:
    """Escape `text`, wrapping each formula with `render_math`."""
    parts, position = [], 0
    for match in MATH.finditer(text):
        group = str(match.lastgroup)
        formula = render_math(match[group], not group.startswith("inline"), match[0])
        parts += [escape(text[position : match.start()]), formula]
        position = match.end()
    return "".join(parts) + escape(text[position:])


def render_notebook_page(title: str, blocks: list[Block]) -> str:
    return NOTEBOOK_PAGE.format(title=escape(title), body=render_blocks(blocks))
