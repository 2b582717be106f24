"""What a student does in a real JupyterLab, where a fresh copy of the book is not trusted."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from tools.authoring.notebooks import (
    CHAPTERS,
    ROOT,
    find_calls,
    get_figure_metadata,
    load_chapter,
)
from tools.authoring.solutions import find_exercises

pytestmark = pytest.mark.site

CHAPTER = load_chapter(CHAPTERS / "02-theorem.ipynb")
OPEN_CHAPTER = """jupyterapp.commands
    .execute('docmanager:open', {path: 'chapters/02-theorem.ipynb'})
    .then(widget => widget.context.ready)"""
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--expose-app-in-browser",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
NOTEBOOK = "jupyterapp.shell.currentWidget"
# Each time JupyterLab draws another Markdown cell it redraws them all, and a click can be lost.
WAIT_UNTIL_RENDERED = f"""() => new Promise(done => {{
    setTimeout(done, 20000);
    let timer = setTimeout(done, 3000);
    new MutationObserver(() => {{ clearTimeout(timer); timer = setTimeout(done, 3000); }})
        .observe({NOTEBOOK}.content.node, {{childList: true, subtree: true}});
}})"""
CODE_CELLS = f"{NOTEBOOK}.content.model.toJSON().cells.filter(c => c.cell_type == 'code')"


@pytest.fixture
def lab(tmp_path, browser):
    """A page that shows the directory of a copy of the book, as `jupyter lab` and Binder do."""
    shutil.copytree(CHAPTERS, tmp_path / "book" / "chapters")
    shutil.copy(ROOT / "START-HERE.ipynb", tmp_path / "book")
    directories = {f"JUPYTER_{kind}_DIR": str(tmp_path) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", *OPTIONS]
    with subprocess.Popen(command, cwd=tmp_path / "book", env=os.environ | directories) as server:
        try:
            while not (tmp_path / f"jpserver-{server.pid}-open.html").exists():
                assert server.poll() is None
                time.sleep(0.2)
            info = json.loads((tmp_path / f"jpserver-{server.pid}.json").read_text())
            with browser.new_context(viewport={"width": 1300, "height": 900}) as context:
                page = context.new_page()
                page.set_default_timeout(90_000)
                page.goto(f"{info['url']}lab?token={info['token']}")
                yield page
        finally:
            server.terminate()


def expect(locator):
    from playwright.sync_api import expect  # `make test` runs without Playwright

    expect.set_options(timeout=30_000)
    return expect(locator)


def get_active_notebook(page):
    return page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")


def scroll_to_cell(page, text):
    """Scroll to the last cell, slides aside, that holds `text`. Only cells in view are drawn."""
    sources = ["" if "add_slide(" in cell.source else cell.source for cell in CHAPTER.text.cells]
    index = max(i for i, source in enumerate(sources) if text in source)
    page.evaluate(f"{NOTEBOOK}.content.scrollToItem({index}, 'center')")
    page.evaluate(WAIT_UNTIL_RENDERED)
    return get_active_notebook(page).locator(f".jp-Cell[data-windowed-list-index='{index}']")


def test_a_student_works_through_a_chapter(lab):
    """One visit, because JupyterLab is slow to start."""
    open_chapter(lab)
    answer_by_keyboard(lab)
    follow_figure_link(lab)
    follow_citation(lab)
    run_all_cells(lab)
    lab.evaluate(WAIT_UNTIL_RENDERED)
    numbers = (
        get_active_notebook(lab)
        .locator(".myst a[title='Link to this Equation']")
        .all_text_contents()
    )
    assert len(set(numbers)) == len(numbers) > 5
    open_solution(lab)
    run_all_cells(lab)
    lab.evaluate(f"{NOTEBOOK}.content.scrollToItem(0)")
    lab.evaluate(WAIT_UNTIL_RENDERED)
    text = get_active_notebook(lab).last.inner_text()
    assert "The raw slope is" in text and "eq-02-" not in text  # as an unresolved reference reads


def open_chapter(page):
    page.locator(".jp-DirListing-item", has_text="START-HERE").dblclick()
    get_active_notebook(page).get_by_role("link", name="the contents").click()
    get_active_notebook(page).get_by_text("A grey bar that ends in").filter(
        has_text="To run this"
    ).wait_for()
    page.evaluate(OPEN_CHAPTER)


def answer_by_keyboard(page):
    assert not page.evaluate(f"{NOTEBOOK}.content.model.cells.get(2).trusted")
    question = next(cell for cell in CHAPTER.text.cells if find_calls(cell, "ask"))
    cell = scroll_to_cell(page, question.source)
    verdicts = cell.locator("details strong")
    expect(verdicts.first).to_be_hidden()
    cell.locator("summary").first.press("Enter")
    expect(verdicts.first).to_be_visible()
    expect(verdicts.nth(1)).to_be_hidden()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(verdicts.nth(1)).to_be_visible()


def follow_figure_link(page):
    figure = next(cell for cell in CHAPTER.text.cells if get_figure_metadata(cell))
    index = CHAPTER.text.cells.index(figure)
    scroll_to_cell(page, f"#cell-id={figure.id})").get_by_role(
        "link", name="Figure 2.1"
    ).last.click()
    image = get_active_notebook(page).locator(f".jp-Cell[data-windowed-list-index='{index}'] img")
    expect(image).to_be_in_viewport(ratio=0.95)


def follow_citation(page):
    name = "Yule (1907)"
    scroll_to_cell(page, f"[{name}]").get_by_role("link", name=name).first.click()
    expect(page.locator(".jp-MarkdownViewer").get_by_role("heading", name=name)).to_be_in_viewport()
    page.evaluate(OPEN_CHAPTER)


def run_all_cells(page):
    page.evaluate(f"{NOTEBOOK}.sessionContext.ready")
    page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    page.wait_for_function(f"{CODE_CELLS}.every(c => c.execution_count || !c.source.length)")
    outputs = [output for cell in page.evaluate(CODE_CELLS) for output in cell["outputs"]]
    assert outputs and all(output["output_type"] != "error" for output in outputs)


def open_solution(page):
    """The student has reused the chapter's names, and saved the notebook."""
    last = f"{NOTEBOOK}.content.widgets.findLast(w => w.model.type == 'code').model.sharedModel"
    assert page.evaluate(f"{last}.getSource()") == ""
    page.evaluate(f"{last}.setSource('x = y = z = None'); void {NOTEBOOK}.context.save()")
    exercise = find_exercises(CHAPTER)[3]
    scroll_to_cell(page, f"#cell-id={exercise['label']}").get_by_role(
        "link", name="the solution"
    ).click()
    expect(
        get_active_notebook(page).get_by_role("heading", name=exercise["title"])
    ).to_be_in_viewport()
    tab = page.locator("#jp-main-dock-panel .lm-TabBar-tab.lm-mod-current")
    expect(tab).to_contain_text("solutions-02")
