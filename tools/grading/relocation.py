"""Move format 1's tables out of _build/grades/, which `make clean` deletes. Needs no package."""

import shutil

from ..assignments import paths


def relocate_grades() -> None:
    for old in sorted(paths.LEGACY_GRADES_DIRECTORY.glob("*")):
        paths.GRADES_DIRECTORY.mkdir(exist_ok=True)
        new = paths.GRADES_DIRECTORY / old.name
        while new.exists():
            new = new.with_name(f"from-build-{new.name}")
        shutil.move(old, new)
        print(f"Moved {old} to {new}")


if __name__ == "__main__":
    relocate_grades()
