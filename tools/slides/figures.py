"""A chapter's stored figures, whole or cropped to a row of panels."""

import base64
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from partialout.book.panel_rows import METADATA_KEY
from partialout.book.sliders import frames

from ..authoring.normalization import number_figures
from ..authoring.notebooks import Chapter, get_figure_metadata

MIN_WIDE_ASPECT_RATIO = 1.75  # a narrower figure has the slide's text beside it, not below it


@dataclass(frozen=True)
class Figure:
    name: str
    number: str  # such as "2.1"
    path: PurePosixPath  # relative to the decks
    alt: str
    png: bytes
    slider_frames: str = ""  # JSON for _static/sliders.js
    row_strips: list[list[list[float]]] = field(default_factory=list)

    @property
    def is_wide(self) -> bool:
        if self.slider_frames:
            return len(json.loads(self.slider_frames)["frames"][0]["views"]) > 1
        image = Image.open(io.BytesIO(self.png))
        return image.width >= MIN_WIDE_ASPECT_RATIO * image.height


def read_figures(chapter: Chapter) -> Iterator[Figure]:
    """Yield the figures of the chapter and its solutions, in the order of their numbers."""
    cells = [cell for notebook in chapter.get_notebooks().values() for cell in notebook.cells]
    cells_by_name = {get_figure_metadata(cell).get("name"): cell for cell in cells}
    for name, label in number_figures(chapter).items():
        cell, number = cells_by_name[name], label.split()[1]
        (output,) = cell.outputs
        yield Figure(
            name=name,
            number=number,
            path=PurePosixPath(f"figures/{number}-{re.sub(r'^fig-([0-9]+-)?', '', name)}.png"),
            alt=get_figure_metadata(cell)["alt"],
            png=base64.b64decode(output.data["image/png"]),
            slider_frames=output.metadata.get(frames.METADATA_KEY, ""),
            row_strips=output.metadata.get(METADATA_KEY, []),
        )


def crop_row(figure: Figure, row: int) -> Figure:
    """Return row `row` of the panels, counting from 1, with the labels that all rows share."""
    if not 1 <= row <= len(figure.row_strips):
        row_count = len(figure.row_strips) or 1
        raise ValueError(f"Cannot crop {figure.name} to row={row}: its row count is {row_count}.")
    pixels = np.asarray(Image.open(io.BytesIO(figure.png)))
    bounds = np.rint(len(pixels) * np.clip(figure.row_strips[row - 1], 0, 1)).astype(int)
    buffer = io.BytesIO()
    Image.fromarray(np.vstack([pixels[top:bottom] for top, bottom in bounds])).save(buffer, "png")
    return replace(
        figure,
        path=PurePosixPath(f"rows/{figure.path.stem}-{row}.png"),
        alt=f"Row {row} of this figure: {figure.alt}",
        png=buffer.getvalue(),
    )
