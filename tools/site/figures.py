"""A Sphinx extension: show a figure's phone layout on a narrow screen, and link its full size."""

import json
import shutil
from pathlib import Path

from docutils import nodes
from PIL import Image
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.osutil import relative_uri
from sphinx.util.typing import ExtensionMetadata

from .phone_layout import build_file_name

PHONE_MEDIA_QUERY = "screen and (max-width: 600px)"  # as in book.css
logger = logging.getLogger(__name__)


def get_phone_directory(app: Sphinx) -> Path:
    """Return the directory in which the notebooks' kernels save the phone layouts."""
    return Path(app.outdir).parent / "phone"


def publish_phone_image(app: Sphinx, docname: str, image: nodes.image, phone_path: Path) -> str:
    """Copy the file at `phone_path` into the site, and return a <source> element for it."""
    with Image.open(phone_path) as png:
        (width, height), metadata = png.size, json.loads(png.info["Description"])
    if labels := metadata["clipped_labels"]:
        figure_name = " ".join(image.parent["names"]) or "a figure"
        logger.warning(f"The phone layout of {figure_name} clips {labels}.", location=docname)
    image_directory = Path(app.outdir, "_images")
    image_directory.mkdir(exist_ok=True)
    shutil.copy(phone_path, image_directory)
    url = relative_uri(app.builder.get_target_uri(docname), f"_images/{phone_path.name}")
    class_name = "stacked" if metadata["is_stacked"] else "narrowed"
    dimensions = f'width="{width}" height="{height}"'
    return f'<source class="{class_name}" media="{PHONE_MEDIA_QUERY}" srcset="{url}" {dimensions}>'


def wrap_images(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Wrap each PNG in a <picture> that offers its phone layout, and in a link to itself."""
    for image in list(doctree.findall(nodes.image)):
        path = Path(app.srcdir, image["uri"])
        if path.suffix != ".png" or not path.is_file():
            continue
        phone_path = get_phone_directory(app) / build_file_name(path.read_bytes())
        source = publish_phone_image(app, docname, image, phone_path) if phone_path.exists() else ""
        site_path = f"_images/{app.env.images[image['uri']][1]}"
        url = relative_uri(app.builder.get_target_uri(docname), site_path)
        start_tags = f'<a class="full-size" href="{url}"><picture>{source}'
        index = image.parent.index(image)
        image.parent.insert(index + 1, nodes.raw("", "</picture></a>", format="html"))
        image.parent.insert(index, nodes.raw("", start_tags, format="html"))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-resolved", wrap_images)
    return {"parallel_read_safe": True}
