"""Parse the file names that learning management systems (LMS) give to downloaded submissions."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache

PATTERNS = {
    "brightspace": r"(?P<user_id>\d+)-\d+ - (?P<label>.+?) - (?P<time>[^-]*\d{4} [^-]*)",
    "blackboard": r"(?P<user_id>.+)_attempt_(?P<time>\d{4}(?:-\d\d){5})",
    "moodle": r"(?P<label>.+)_(?P<user_id>\d+)_assignsubmission_",
    "canvas anonymous": r"(?:LATE_)?anon_(?P<user_id>[A-Za-z\d]+)_(?:LATE_)?(?P<file_id>\d+)_",
    "canvas": r"(?P<label>[^_]+)_(?:LATE_|late_)?(?P<user_id>\d{3,})_"
    r"(?:(?P<file_id>\d{3,})_|(?:text|link)\.html$)",
}
BRIGHTSPACE_TIME = re.compile(r"(\w{3})\w* (\d+), (\d{4}) (\d\d?)\D?(\d\d) ([AP]M)")


@dataclass(frozen=True)
class LmsName:
    text: str  # the path component that was parsed
    system: str
    user_id: str
    label: str  # the student's name, in the system's spelling
    file_id: int  # Canvas numbers uploads in increasing order; 0 in other systems
    submitted_time: float  # 0 if the name has none

    @property
    def student_key(self) -> tuple[str, str, str]:
        """Equal for all of one student's files and attempts."""
        return self.system, self.user_id, self.label

    @property
    def sequence(self) -> float:
        """Increases with each attempt of one student; 0 if the name does not order them."""
        return self.file_id or self.submitted_time


@cache
def parse_lms_name(path: str) -> LmsName | None:
    """Parse the first component of `path` that matches one of PATTERNS."""
    for text in path.split("/"):
        for system, pattern in PATTERNS.items():
            if match := re.match(pattern, text):
                fields = match.groupdict("")
                file_id, time = int(fields.get("file_id") or 0), parse_time(fields.get("time", ""))
                return LmsName(
                    text, system, fields["user_id"], fields.get("label", ""), file_id, time
                )
    return None


def parse_time(text: str) -> float:
    """Return the timestamp of a Blackboard or English Brightspace time, or else 0."""
    with suppress(ValueError):
        if match := BRIGHTSPACE_TIME.match(text):
            return datetime.strptime(" ".join(match.groups()), "%b %d %Y %I %M %p").timestamp()
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S").timestamp()
    return 0


def get_natural_sort_key(path: str) -> list[str]:
    """Order "work" before "work (2)", and that before "work (10)"."""
    parts = [re.sub(r"\.(ipynb|zip)$", "", part) for part in path.lower().split("/")]
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in parts]
