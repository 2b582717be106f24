"""The tools that refresh, check and build the book."""
