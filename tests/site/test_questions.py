"""Questions in the site: their choices, their collapsed passages, and their replies in print."""

from urllib.parse import quote

import pytest

from tools.authoring.notebooks import CHAPTERS, questions_of, read_notebook
from tools.site.pages import SITE, parse_html

pytestmark = pytest.mark.site

PAGE = "chapters/02-theorem.html"


def test_a_choice_gives_its_reply_by_keyboard(open_page):
    page = open_page(PAGE, width=360)
    question = page.locator(".question").first
    verdicts = question.locator("details strong")
    assert question.inner_text().startswith("Question 2.1: Predict first")
    assert not verdicts.first.is_visible() and not page.locator(".answers").is_visible()
    question.locator("summary").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert [verdict.is_visible() for verdict in verdicts.all()][:2] == [False, True]


def test_print_has_every_reply_and_none_beside_its_question(open_page):
    page = open_page(PAGE)
    page.locator(".question summary").first.click()
    page.emulate_media(media="print")
    assert not any(reply.is_visible() for reply in page.locator(".question details strong").all())
    answers = page.locator(".answers").inner_text()
    questions = questions_of(read_notebook(CHAPTERS / "02-theorem.ipynb"))
    for question, text in zip(questions, answers.split("Question 2.")[1:], strict=True):
        assert f"({question['answer']}) Right." in text
        assert text.count("Not quite.") == len(question["choices"]) - 1


def test_a_spoiler_is_collapsed_until_a_choice_or_a_skip_and_is_printed(open_page):
    page = open_page(PAGE)
    passages = page.locator(".spoiler > :first-child")
    assert passages.count() >= 2 and not any(passage.is_visible() for passage in passages.all())
    page.emulate_media(media="print")
    assert all(passage.is_visible() for passage in passages.all())
    assert not page.locator(".skip-question").first.is_visible()
    page.emulate_media(media="screen")

    page.locator(".cell:has(+ .skip-question) .question summary").first.click()
    passages.first.wait_for()
    assert not passages.nth(1).is_visible()
    page.locator(".skip-question").first.press("Enter")
    assert passages.nth(1).is_visible()
    assert page.evaluate("document.activeElement.matches('.spoiler')")
    assert page.errors == []


def test_search_and_links_reach_a_collapsed_passage(open_page):
    document = parse_html(SITE / PAGE)
    first, *_, last = (
        spoiler.select("p[id]")[0] for spoiler in document.select(".spoiler:has(p[id])")
    )
    words = " ".join(text for text in first.strings if "\\(" not in text).split()[:12]
    page = open_page(f"search.html?q={quote(' '.join(words))}")
    page.locator(f"#search-results a[href='{PAGE}#{first['id']}']").click()
    page.wait_for_url(f"**/{PAGE}*")
    page.evaluate("window.pageSettled")
    assert page.locator(":target").is_visible() and not page.locator(f"#{last['id']}").is_visible()
    page.evaluate(f"location.hash = '{last['id']}'")
    page.locator(f"#{last['id']}").wait_for()


def test_without_scripts_every_spoiler_is_shown(browser, site_url):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(site_url + PAGE)
        passages = page.locator(".spoiler > :first-child").all()
        assert passages and all(passage.is_visible() for passage in passages)
