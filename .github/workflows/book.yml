# Tests and builds every change, and publishes the default branch to GitHub Pages.
name: Book

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: book-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: |
            3.14
            3.15
          cache: pip
          cache-dependency-path: requirements*.txt
      - run: make lint
      - run: make test
      - run: make test-binder-python
      - run: make book
        env:
          # The mystery's download must come from the same secret as the instructor's grader.
          COURSE_SECRET: ${{ secrets.COURSE_SECRET }}
      - run: make test-course
      - name: Print the PDF and test the site, in the runner's own Chrome
        run: make test-site
        env:
          CHROMIUM: google-chrome
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    if: github.event_name != 'pull_request' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
