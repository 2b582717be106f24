"""Helpers for the book's notebooks: figure style and summaries, sentences, questions, slides."""

from ..plots.drawing import DATA, LINE, SMOOTHER, TRUTH, add_legend, draw_curve, draw_points
from .files import find_file
from .prose import say
from .questions import ask
from .slides import add_slide
from .style import BARS, GROUPS, setup

__all__ = [
    "setup",
    "say",
    "ask",
    "add_slide",
    "find_file",
    "add_legend",
    "draw_curve",
    "draw_points",
    "BARS",
    "DATA",
    "GROUPS",
    "LINE",
    "SMOOTHER",
    "TRUTH",
]
