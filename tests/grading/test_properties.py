"""Seeded random sessions, compared with a dictionary of what the instructor last entered."""

import os
import random
from contextlib import suppress

import pytest

from tests.grading.gradebooks import (
    create_result,
    open_spreadsheet,
    read_cells,
    save_spreadsheet,
)
from tools.grading.marks import normalize_number

STUDENTS = ["ann", "bob", "zoë"]
COMMENTS = ["=1+1", "Good; but\nlong", 'Say "why", please', "007", "é", "- no"]


class Session:
    def __init__(self, gradebook, seed, monkeypatch):
        self.gradebook, self.rng, self.monkeypatch = gradebook, random.Random(seed), monkeypatch
        self.results = {
            (name, k): create_result(
                f"{name}_{101 + index}_{5000 + k}_work.ipynb",
                name,
                time=1e9 + self.rng.randrange(1000),
                q1=self.rng.randrange(4),
                q2=self.rng.randrange(4),
            )
            for index, name in enumerate(STUDENTS)
            for k in range(3)
        }
        self.graded, self.expected, self.ids = set(), {}, {}
        self.grade()
        self.open_copy()

    def grade(self):
        key = self.rng.choice(sorted(self.results))
        self.ids[key[0]] = self.gradebook.add_result(self.results[key])[0].id
        self.graded.add(key)

    def grade_with_interruption(self):
        """Interrupt a regrade, or an import of edits, at a random one of its file replacements."""
        remaining, replace_file = [self.rng.randrange(5)], os.replace

        def interrupt(source, target):
            remaining[0] -= 1
            if remaining[0] < 0:
                raise KeyboardInterrupt
            replace_file(source, target)

        with self.monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(os, "replace", interrupt)
            self.gradebook.add_result(self.results[self.rng.choice(sorted(self.graded))])

    def change_test(self):
        """Regrade with a corrected test, which changes the score of the same notebook."""
        result = self.results[self.rng.choice(sorted(self.graded))]
        result.scores["q1"] = self.rng.randrange(4)
        self.gradebook.add_result(result)

    def draw_entry(self, columns):
        column = self.rng.choice(columns)
        if column.endswith("comment"):
            return column, f"{self.rng.choice(COMMENTS)} {self.rng.random()}"
        return column, f"{self.rng.uniform(0.1, 1.9):.4f}1"

    def mark_on_page(self):
        name = self.rng.choice(sorted(self.ids))
        column, value = self.draw_entry(["w1", "w2", "w1_comment"])
        self.gradebook.enter_written(self.ids[name], column, value)
        self.expected[name, column] = value

    def open_copy(self):
        self.copy = open_spreadsheet(self.gradebook)

    def edit_and_save_copy(self):
        """Save the spreadsheet's copy, however stale, with one edit and in a random dialect."""
        row, delimiter = self.rng.choice(self.copy), self.rng.choice(",;\t")
        column, value = self.draw_entry(["q1", "q2", "w1", "w2_comment"])
        self.expected[row["identifier"], column] = value
        is_decimal_comma = delimiter == ";" and not column.endswith("comment")
        row[column] = value.replace(".", ",") if is_decimal_comma else value
        self.rng.shuffle(self.copy)
        save_spreadsheet(self.gradebook, self.copy, delimiter)

    def assert_table_is_correct(self):
        self.gradebook.read_record()
        columns = ["q1", "q2", "w1", "w2", "w1_comment", "w2_comment"]
        rows = read_cells(self.gradebook, "identifier", *columns).values()
        assert sorted(row[0] for row in rows) == sorted(self.ids)
        for name, *cells in rows:
            scores = self.results[max(key for key in self.graded if key[0] == name)].scores
            expected = [self.expected.get((name, c), str(scores.get(c, ""))) for c in columns]
            assert list(map(normalize_number, cells)) == expected


@pytest.mark.parametrize("seed", range(15))
def test_no_entry_is_lost_and_regrading_is_idempotent(gradebook, seed, monkeypatch):
    session = Session(gradebook, seed, monkeypatch)
    actions = [session.grade, session.grade_with_interruption, session.change_test]
    actions += [session.mark_on_page, session.open_copy, session.edit_and_save_copy]
    actions += [session.assert_table_is_correct]
    for action in session.rng.choices(actions, k=40):
        action()
    session.assert_table_is_correct()
    files = [gradebook.paths.table, gradebook.paths.record]
    before = [path.read_bytes() for path in files]
    for key in session.rng.sample(sorted(session.graded), len(session.graded)):
        gradebook.add_result(session.results[key])
    assert [path.read_bytes() for path in files] == before
