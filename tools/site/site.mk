# pdf and test-site need Chromium. Each builds the book first if it is missing or out of date.
.PHONY: pdf test-site lint-workflows

BUILT := _build/html/searchindex.js
PDF := _build/html/partialling-out.pdf
AXE_VERSION := 4.14.1
AXE := .venv/axe/node_modules/axe-core/axe.min.js
ACTIONLINT := .venv/actionlint/bin/actionlint
SITE_SOURCES := _config.yml _toc.yml $(shell find chapters src tools assignments _static _templates \
	-type f ! -path '*/.*' ! -path '*/__pycache__/*' ! -path '* *')

pdf: $(PDF)

test-site: $(PDF) $(AXE)
	$(BIN)/pytest tests/site -m site --dist load
	$(BIN)/pytest tests/slides -m site --dist load

lint-workflows: $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml

$(BUILT): $(SITE_SOURCES)
	$(MAKE) book || { rm -f $@; exit 1; }

$(PDF): $(BUILT) .venv/author
	$(BIN)/python -m tools.site.pdf

$(AXE): tools/site/site.mk | $(BIN)/python
	npm install --prefix .venv/axe --no-save --ignore-scripts --no-audit --no-fund axe-core@$(AXE_VERSION)
	touch $@

$(ACTIONLINT): | $(BIN)/python
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/actionlint -c conda-forge actionlint
