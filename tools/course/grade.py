"""Grade submissions into the table of marks. This runs the students' code with your permissions."""

from contextlib import closing
from pathlib import Path

from ..grading.page import write_page
from ..grading.records import Attempt, Student
from ..grading.results import GRADED, GradingResult
from ..grading.runner import Grader
from ..grading.submissions import find_submissions
from .commands import create_parser, open_gradebook, print_escaped


def describe_result(result: GradingResult, student: Student, attempt: Attempt) -> str:
    source = f" from {result.file}" if result.file != student.name else ""
    score = f", {sum(attempt.scores.values()):g} marks" if result.status == GRADED else ""
    line = f"{student.name}: {result.status}{source}{score}."
    if (counted := student.get_counted_attempt()) and counted is not attempt:
        line += f" This is attempt {attempt.number}; attempt {counted.number} counts."
    return f"{line} {attempt.reason}".strip()


def main(arguments: list[str] | None = None) -> None:
    parser = create_parser(__doc__)
    parser.add_argument(
        "submissions", type=Path, help="a class's directory or zip, or one notebook"
    )
    parser.add_argument("--timeout", type=float, default=300, help="seconds each (default: 300)")
    parser.add_argument("--jobs", type=int, default=2, help="how many at once (default: 2)")
    options = parser.parse_args(arguments)
    if options.jobs < 1 or not options.timeout > 0:
        parser.error("--jobs and --timeout must be positive")
    with open_gradebook(parser, options, allow_new=True) as gradebook:
        submissions, ignored = find_submissions(options.submissions, gradebook.scheme.name)
        if not options.submissions.exists() or not submissions:
            parser.error(f"there are no submissions at {options.submissions}")
        for name in ignored:
            print_escaped(f"{name}: ignored, as a receipt")
        grader, graded_count = Grader(options.autograder, options.timeout), 0
        with closing(grader.grade_all(submissions, options.jobs)) as results:
            for result in results:
                print_escaped(describe_result(result, *gradebook.add_result(result)))
                graded_count += result.status == GRADED
        print(f"Graded {graded_count} of {len(submissions)}: {gradebook.paths.table}")
        print(f"Written answers: {write_page(gradebook)}")
        print(f"To mark them: make mark ASSIGNMENT={options.assignment}")


if __name__ == "__main__":
    main()
