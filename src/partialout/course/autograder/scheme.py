"""An assignment's marking scheme, stored in the autograder zip as the plugin's configuration."""

import json
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

CONFIG_FILENAME = "otter_config.json"
PLUGIN_CLASS = "partialout.course.autograder.plugin.CoursePlugin"


class WrittenQuestion(TypedDict):
    """A manually marked question. `prompt` and `guide` are Markdown."""

    title: str
    prompt: str
    guide: str
    points: float


@dataclass
class Scheme:
    name: str  # the mystery's ends with the hash of its set of cases
    code: dict[str, float]  # the points of each code question
    written: dict[str, WrittenQuestion]
    title: str = ""
    question_titles: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_autograder(cls, autograder_zip: Path) -> Scheme:
        with zipfile.ZipFile(autograder_zip) as archive:
            return cls(**json.loads(archive.read(CONFIG_FILENAME))["plugins"][0][PLUGIN_CLASS])

    @property
    def points(self) -> dict[str, float]:
        return self.code | {name: question["points"] for name, question in self.written.items()}

    def describe_mismatch(self, name: str) -> str:
        """Return why a notebook of assignment `name` cannot be graded, or "" if it can."""
        if name == self.name:
            return ""
        if strip_variant(name) == strip_variant(self.name):
            return (
                f"the notebook is from another secret: it is {name}, and this grader was built "
                f"with the COURSE_SECRET that gives {self.name}"
            )
        return f"the notebook is for {name or 'no assignment'}, and this is {self.name}"


def get_assignment_name(notebook: Any) -> str:
    """Return the assignment name in the notebook's metadata, or "" if it has none."""
    settings = notebook.metadata.get("otter")
    return str(settings.get("assignment_name") or "") if isinstance(settings, dict) else ""


def strip_variant(name: str) -> str:
    """Return an assignment's name without the hash of its cases."""
    return re.sub(r"-[0-9a-f]{6}$", "", name)
