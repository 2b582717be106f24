"""Build each assignment's student directory and autograder from its source notebook."""
