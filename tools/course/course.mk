.PHONY: assignments grade mark totals relocate-grades test-course

# Set COURSE_SECRET for a private variant of the mystery.
assignments: .venv/reader
	$(BIN)/python -m tools.course.build

# make grade ASSIGNMENT=1-residualize SUBMISSIONS=path/to/folder [OPTIONS="--timeout 60"]
grade: .venv/reader
	$(if $(and $(ASSIGNMENT),$(SUBMISSIONS)),,$(error Give ASSIGNMENT=name and SUBMISSIONS=folder))
	$(BIN)/python -m tools.course.grade "$(ASSIGNMENT)" "$(SUBMISSIONS)" $(OPTIONS)

# make totals ASSIGNMENT=1-residualize [GRADEBOOK=export.csv] [COLUMN="Homework 1"]
totals: LMS_OPTIONS = $(if $(GRADEBOOK),--gradebook "$(GRADEBOOK)") $(if $(COLUMN),--column "$(COLUMN)")
mark totals: .venv/reader
	$(if $(ASSIGNMENT),,$(error Give ASSIGNMENT=name))
	$(BIN)/python -m tools.course.$@ "$(ASSIGNMENT)" $(LMS_OPTIONS) $(OPTIONS)

clean: relocate-grades
relocate-grades:
	$(PYTHON) -m tools.grading.relocation

# These tests start graders of their own, two at a time, and search the built book for solutions.
test-course: _build/html/searchindex.js
	$(BIN)/pytest tests/assignments tests/grading tests/course -m course -n 0
