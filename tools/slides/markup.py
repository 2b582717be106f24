"""A slide's Markdown as HTML, with its mathematics left for MathJax."""

from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin


def render_inline_math(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Include any following punctuation in the span, so that no line begins with it."""
    suffix = ""
    if index + 1 < len(tokens) and (following := tokens[index + 1]).type == "text":
        suffix = following.content.partition(" ")[0]
        following.content = following.content.removeprefix(suffix)
    return rf'<span class="math">\({escape(tokens[index].content)}\){escape(suffix)}</span>'


def render_display_math(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return rf'<span class="math display">\[{escape(tokens[index].content)}\]</span>'


def omit_token(*_: Any) -> str:
    return ""


parser = MarkdownIt("commonmark", {"typographer": True}).enable(["table", "smartquotes"])
parser.use(dollarmath_plugin, double_inline=True)
parser.add_render_rule("math_inline", render_inline_math)
parser.add_render_rule("math_inline_double", render_display_math)
parser.add_render_rule("math_block", render_display_math)
# A link keeps only its text, because a deck may be copied without the book.
parser.add_render_rule("link_open", omit_token)
parser.add_render_rule("link_close", omit_token)
