"""The code that runs in Otter's grading process. It contains no solution and no hidden test."""
