"""Build each assignment's student version and autograder from its source."""

import argparse
import os

from ..assignments import paths
from ..assignments.build import build_assignment
from ..assignments.questions import SourceError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the assignments to build; all by default")
    names, secret = (
        parser.parse_args().names or paths.list_assignments(),
        os.environ.get(paths.SECRET_VARIABLE, ""),
    )
    for name in names:
        if name not in paths.list_assignments():
            choices = ", ".join(paths.list_assignments())
            parser.error(f"there is no assignment {name!r}; choose from {choices}")
        try:
            scheme = build_assignment(name, secret=secret, check=True)
        except SourceError as error:
            parser.exit(1, f"{name} was not built: {error}\n")
        code, total = sum(scheme.code.values()), sum(scheme.points.values())
        print(f"{name}: {code:g} marks for code and {total - code:g} for writing")
        for archive in (paths.get_student_zip(name), paths.get_autograder_zip(name)):
            print(f"  {archive.relative_to(paths.ROOT)}")
    print(f"Built {'with your secret' if secret else 'without a secret: the public variant'}.")


if __name__ == "__main__":
    main()
