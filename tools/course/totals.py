"""Add up each student's marks, write their feedback, and fill in an exported gradebook."""

from pathlib import Path

from ..grading.rosters import read_roster
from ..grading.totals import compute_outcomes, write_totals
from ..grading.upload import write_upload
from .commands import create_parser, open_gradebook, print_escaped


def main(arguments: list[str] | None = None) -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--gradebook", type=Path, help="a CSV exported from Canvas or Moodle")
    parser.add_argument("--column", help="part of the heading of this assignment's column in it")
    options = parser.parse_args(arguments)
    with open_gradebook(parser, options) as gradebook:
        outcomes = compute_outcomes(gradebook)
        write_totals(gradebook, outcomes)
        for outcome in outcomes:
            if outcome.to_do:
                print_escaped(f"{outcome.student.name}: {'; '.join(outcome.to_do)}")
        total_count = sum(outcome.total is not None for outcome in outcomes)
        print(f"Totals for {total_count} of {len(outcomes)}: {gradebook.paths.totals}")
        print(f"Feedback to hand back: {gradebook.paths.handback}")
        if options.gradebook:
            roster = read_roster(options.gradebook, gradebook.scheme, options.column)
            for line in write_upload(gradebook, roster, outcomes):
                print_escaped(line)


if __name__ == "__main__":
    main()
