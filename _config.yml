# docs/publishing.md explains how the site is built, checked and hosted.
title: Partialling Out
author: The Partialling Out authors
copyright: "2027"
logo: _static/mark.svg
only_build_toc_files: true
exclude_patterns: [".*", ".*/**", _build, assignments, benchmarks, docs, grades, drafts, src, tests, tools]

execute:
  execute_notebooks: force
  timeout: 120
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath, smartquotes]

html:
  favicon: _static/mark.svg
  home_page_in_navbar: false

# The repository's address comes from the CI environment or the git remote: tools/site/repository.py.
launch_buttons:
  binderhub_url: https://mybinder.org
  notebook_interface: jupyterlab

sphinx:
  extra_extensions: [sphinx_proof, sphinx_exercise, sphinx-mathjax-offline]
  local_extensions:
    tools.site.extension: .
    tools.assignments.downloads: .
    tools.slides.extension: .
  recursive_update: true
  config:
    language: en
    nb_render_markdown_format: myst
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    myst_heading_anchors: 3
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    numfig_format:
      figure: Figure %s
    html_context:
      default_mode: auto
    templates_path: [_templates]
    html_sidebars:
      "**": [navbar-logo.html, search-button-field.html, whole-book.html, solutions-pdf.html, sbt-sidebar-nav.html]
    html_theme_options:
      logo:
        text: Partialling Out
        alt_text: ""
      navbar_persistent: []  # or a hidden bar's buttons take the phone menus' clicks
      article_header_end: [whole-book.html, article-header-buttons.html]
      search_bar_text: Search the book
      toc_title: On this page
      use_fullscreen_button: false
      footer_content_items: [licence.html]
