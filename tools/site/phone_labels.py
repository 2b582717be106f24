"""The text of a figure's phone layout: each panel labelled, legible, and within the figure."""

import re
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

MIN_FONT_SIZE = 9.5  # points, which is over 10 pixels on a 360-pixel screen
WORD = re.compile(r"(?:\$[^$]*\$|\S)+")  # a formula is one word


def copy_shared_labels(axes: list[Axes]) -> None:
    """Give each panel the title and axis labels that it shared with its row or column."""
    specs: dict[Axes, Any] = {ax: ax.get_subplotspec() for ax in axes if ax.axison}
    for ax, spec in specs.items():
        row = [other for other in specs if specs[other].rowspan == spec.rowspan]
        column = [other for other in specs if specs[other].colspan == spec.colspan]
        fill_empty_label(ax.yaxis.label, row[0].yaxis.label)
        fill_empty_label(ax.xaxis.label, column[-1].xaxis.label)
        fill_empty_label(ax.title, column[0].title)
        if row[0].yaxis.get_ticklabels():
            ax.tick_params(labelleft=True)
        if column[-1].xaxis.get_ticklabels():
            ax.tick_params(labelbottom=True)
        ax.xaxis.offsetText.set_visible(True)
        ax.yaxis.offsetText.set_visible(True)


def fill_empty_label(label: Text, source: Text) -> None:
    if not label.get_text():
        label.set(text=source.get_text(), parse_math=source.get_parse_math())
        label.set_fontproperties(source.get_fontproperties())
    label.set_visible(True)


def enlarge_fonts(figure: Figure) -> None:
    """Raise every font size to `MIN_FONT_SIZE`, and lower a diagram's phrases to it, to fit."""
    for text in figure.findobj(Text):
        text.set_fontsize(max(float(text.get_fontsize()), MIN_FONT_SIZE))
    diagram_texts = [text for ax in figure.axes if not ax.axison for text in ax.texts]
    for text in diagram_texts:
        if len(text.get_text()) > 5:
            text.set_fontsize(MIN_FONT_SIZE)


def wrap_labels(figure: Figure, column_count: int) -> None:
    """Wrap each title and axis label to its panel. All lengths are in inches."""
    width, height = figure.get_size_inches()
    for text in figure.texts:
        wrap_text(text, (height if text.get_rotation() == 90 else width) - 0.2)
    for ax in figure.axes:
        spec = ax.get_subplotspec()
        row_count = 1 if spec is None else spec.get_geometry()[0]
        has_long_ticks = any(len(label.get_text()) > 8 for label in ax.yaxis.get_ticklabels())
        margin = 0.1 if not ax.axison else 1.7 if has_long_ticks else 0.7
        for text in [*get_titles(ax), ax.xaxis.label]:
            wrap_text(text, max(width / column_count - margin, 1))
        wrap_text(ax.yaxis.label, max(height / row_count - 0.5, 1.3))


def get_titles(ax: Any) -> list[Text]:
    return [ax._left_title, ax.title, ax._right_title]


def wrap_text(text: Text, max_width: float) -> None:
    """Break each line of `text` that is wider than `max_width` inches."""
    lines: list[str] = []
    for line in text.get_text().split("\n"):
        if measure_width(line, text) <= max_width:
            lines.append(line)
            continue
        first_word, *words = WORD.findall(line)
        lines.append(first_word)
        for word in words:
            if measure_width(f"{lines[-1]} {word}", text) <= max_width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    text.set_text("\n".join(lines))


def measure_width(line: str, template: Text) -> float:
    """Return the width of `line` in inches, when set in the font of `template`."""
    figure: Any = template.figure
    sample = Text(text=line, fontproperties=template.get_fontproperties(), figure=figure)
    sample.set_parse_math(template.get_parse_math())
    return sample.get_window_extent().width / figure.dpi if line.strip() else 0


def rebuild_legends(figure: Figure) -> float:
    """Set the figure's legends under it, in as many columns as fit. Return the inches added."""
    added_height = 0.0
    for legend in list(figure.legends):
        handles: Any = legend.legend_handles
        labels = [text.get_text() for text in legend.get_texts()]
        style: dict[str, Any] = {"title": legend.get_title().get_text(), "fontsize": MIN_FONT_SIZE}
        style |= {"frameon": False, "columnspacing": 1.2, "loc": "outside lower center"}
        for column_count in (3, 2, 1):
            figure.legends.remove(legend)  # a copy's own `remove` is bound to the original figure
            legend = figure.legend(handles, labels, ncols=column_count, **style)
            for text, label in zip(legend.get_texts(), labels, strict=True):
                text.set_parse_math(label.count("$") % 2 == 0)
                wrap_text(text, figure.get_figwidth() - 0.7)
            if legend.get_window_extent().width < figure.bbox.width:
                break
        added_height += max(0, legend.get_window_extent().height / figure.dpi - 0.2)
    return added_height


def rotate_overlapping_ticks(figure: Figure) -> bool:
    """Rotate the tick labels of each x axis on which they overlap. Return whether any did."""
    has_rotated = False
    for ax in figure.axes:
        labels = [label for label in get_tick_labels(ax.xaxis) if not label.get_rotation()]
        boxes = [label.get_window_extent().padded(3) for label in labels]
        if ax.axison and any(left.overlaps(right) for left, right in pairwise(boxes)):
            for label in ax.xaxis.get_ticklabels():
                label.set(rotation=40, ha="right", rotation_mode="anchor")
            has_rotated = True
    return has_rotated


def get_tick_labels(axis: Any) -> list[Text]:
    """Return the tick labels that are drawn. An axis also keeps ticks beyond its limits."""
    low, high = sorted(axis.get_view_interval())
    ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    labels = [label for tick in ticks for label in (tick.label1, tick.label2)]
    return [label for label in labels if label.get_visible() and label.get_text()]


def find_visible_texts(figure: Figure) -> list[Text]:
    texts, legends = list(figure.texts), list(figure.legends)
    for ax in figure.findobj(Axes):
        texts += [*get_titles(ax), *ax.texts]
        legends += filter(None, [ax.get_legend()])
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            texts += [axis.label, *get_tick_labels(axis)] if axis.get_visible() else []
    texts += [text for legend in legends for text in legend.get_texts()]
    return [text for text in texts if text.get_visible() and text.get_text()]


def find_min_font_size(figure: Figure) -> float | None:
    return min((float(text.get_fontsize()) for text in find_visible_texts(figure)), default=None)


def find_clipped_labels(figure: Figure) -> list[str]:
    bounds = figure.bbox.padded(2)
    boxes = [(text, Text.get_window_extent(text)) for text in find_visible_texts(figure)]
    return [text.get_text() for text, box in boxes if bounds.count_contains(box.corners()) < 4]
