"""The Sphinx extensions that build the site, and its PDFs. See docs/publishing.md."""
