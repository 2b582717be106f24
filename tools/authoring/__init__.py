"""The tools that edit, run, validate and store the notebooks. See docs/writing.md."""
