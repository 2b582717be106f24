"""Stored answers and full marks, by assignment name."""

from tests.assignments.answers import controls, mystery, report, residualize, simulation, union

MODULES = {
    "1-residualize": residualize,
    "2-controls": controls,
    "3-mystery": mystery,
    "4-simulation": simulation,
    "5-report": report,
    "6-union": union,
}
ANSWERS = {name: module.ANSWERS for name, module in MODULES.items()}
FULL_MARKS = {name: module.FULL_MARKS for name, module in MODULES.items()}
