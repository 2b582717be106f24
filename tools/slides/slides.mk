.PHONY: slides preview-slides

slides: .venv/reader
	$(BIN)/python -m tools.slides.build

# Needs Chromium.
preview-slides: .venv/author
	$(BIN)/python -m tools.slides.preview $(CHAPTER)
