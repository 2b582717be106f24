"""Chapter 3's sentences follow its settings cell."""

from tests.chapters.settings_runner import run_with_settings


def test_sentences_follow_the_settings():
    settings = {"seed": 4, "n": 40, "replications": 2500, "row_count": 120, "sample_count": 1500}
    run = run_with_settings({"other": ("03", settings)})["other"]
    for expected in ["$m = 2500$", "1,500 samples of 120 rows", "The nearest 30 give"]:
        assert expected in run.prose
    assert run.warnings == []
    assert run.failed_claims == []
