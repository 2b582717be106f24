"""Error rates pooled over the settings of benchmarks/settings.py, through `po.diagnose`.

`make calibration` measures each setting. Pooling makes a quick test powerful.
"""

import pandas as pd
from scipy import stats

from benchmarks import calibration, settings

STRAIGHT_SAMPLE_COUNT, CURVED_SAMPLE_COUNT = 8, 15  # of each setting
MAX_POOLED_RATE = 0.09


def measure_pooled_rates(simulators, sample_count):
    rates = [
        calibration.measure_rates(setting, sample_count, seed)
        for seed, setting in enumerate(simulators.values())
    ]
    return pd.DataFrame(rates).mean()


def test_pooled_limit_separates_a_rate_of_5_percent_from_one_of_15():
    total = STRAIGHT_SAMPLE_COUNT * len(settings.STRAIGHT)
    assert stats.binom.sf(MAX_POOLED_RATE * total, total, 0.15) > 0.999
    assert stats.binom.sf(MAX_POOLED_RATE * total, total, 0.05) < 0.002


def test_false_positives_are_rare_and_bands_cover():
    rates = measure_pooled_rates(settings.STRAIGHT, STRAIGHT_SAMPLE_COUNT)
    assert rates.rejected <= MAX_POOLED_RATE
    assert rates.coverage >= 0.92
    assert rates.untested < 0.01


def test_curves_are_detected():
    rates = measure_pooled_rates(settings.CURVED, CURVED_SAMPLE_COUNT)
    assert rates.rejected >= 0.81  # 2.75 standard errors under 0.88


def test_scenario_two_is_curved_and_its_forms_are_listed():
    rates = calibration.measure_scenario_two(20)
    assert (rates.curved >= 0.95).all()
    assert (rates["true form"] >= 0.85).all()
    assert (rates.forms <= 3).all()
