"""A figure's phone layout, for several kinds of figure."""

import json

import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from partialout.book import add_legend
from partialout.book.style import RC_PARAMS
from partialout.book.summary import summarize_figure
from tools.site import phone_labels, phone_layout

X = np.linspace(0, 1, 20)


def draw_grid():
    figure, axes = plt.subplots(2, 3, figsize=(7.2, 5), sharex=True, sharey="row")
    for index, ax in enumerate(axes.flat):
        ax.plot(X, X * index, label=f"a rather long name for line {index}")
    for ax, name in zip(axes[0], "ABC", strict=True):
        ax.set_title(name)
    for ax, name in zip(axes[:, 0], ["upper", "lower"], strict=True):
        ax.set_ylabel(name)
    for ax in axes[1]:
        ax.set_xlabel("dose")
    add_legend(figure)
    return figure


def draw_colour_bars():
    figure, axes = plt.subplots(1, 2, figsize=(7.2, 3))
    for ax in axes:
        figure.colorbar(ax.scatter(X, X, c=1000 * X), label="cups")
    return figure


def draw_twin_axes_and_gap():
    figure, axes = plt.subplots(2, 2, figsize=(7.2, 5))
    axes[0, 0].twinx().plot(X, -X)
    axes[0, 1].yaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    axes[1, 1].set_axis_off()
    return figure


def draw_categories_and_long_titles():
    figure, ax = plt.subplots(figsize=(7.2, 3))
    ax.bar([f"category {name}" for name in "ABCDEF"], range(6))
    ax.set_title("A title that fills a laptop's figure, with $a + b + c$ set in the middle of it")
    ax.text(0, 4, "tiny", fontsize=5)
    figure.suptitle("And another above it that is every bit as long as the one below it is")
    return figure


def draw_twelve_panels():
    return plt.subplots(3, 4, figsize=(7.2, 6))[0]


@pytest.fixture(autouse=True)
def apply_style():
    with plt.rc_context(RC_PARAMS):
        yield
    plt.close("all")


@pytest.mark.parametrize(
    "draw",
    [
        draw_grid,
        draw_colour_bars,
        draw_twin_axes_and_gap,
        draw_categories_and_long_titles,
        draw_twelve_panels,
    ],
)
def test_labels_fit_and_the_original_is_unchanged(draw, tmp_path):
    figure = draw()
    before = summarize_figure(figure), list(figure.get_size_inches()), plt.get_fignums()
    phone_layout.save_phone_layout(figure, tmp_path / "phone.png")
    with Image.open(tmp_path / "phone.png") as image:
        metadata = json.loads(image.info["Description"])
    assert metadata["clipped_labels"] == []
    assert metadata["min_font_size"] / 72 * 300 / phone_layout.WIDTH >= 10
    assert metadata["is_stacked"] == (draw is not draw_categories_and_long_titles)
    assert (summarize_figure(figure), list(figure.get_size_inches()), plt.get_fignums()) == before


def test_stacked_panels_keep_their_order_data_and_shared_labels():
    stacked = phone_layout.build_phone_figure(draw_grid())
    stacked.canvas.draw()
    axes = sorted(stacked.axes, key=lambda ax: -ax.get_position().y0)
    assert [ax.lines[0].get_ydata()[-1] for ax in axes] == list(range(6))
    assert all(ax.get_position().width > 0.7 for ax in axes)
    names = [(ax.get_ylabel(), ax.get_title(), ax.get_xlabel()) for ax in axes]
    assert names == [(row, title, "dose") for row in ("upper", "lower") for title in "ABC"]
    assert all(ax.get_xticklabels() and ax.get_yticklabels() for ax in axes)


def test_clipped_label_is_detected():
    figure = draw_categories_and_long_titles()
    figure.text(0.9, 0.5, "off the edge")
    phone_figure = phone_layout.build_phone_figure(figure)
    phone_figure.canvas.draw()
    assert phone_labels.find_clipped_labels(phone_figure) == ["off the edge"]
