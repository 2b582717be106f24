"""Grade submissions, store the marks, and export them."""
