"""The instructor's commands: argument parsing over `tools.assignments` and `tools.grading`."""
