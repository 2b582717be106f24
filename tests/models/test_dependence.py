"""`cluster=` with two columns and `time=`, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import partialout as po
from partialout.errors import DataError, InvalidArgumentError

DATES = pd.date_range("1999-01-01", periods=120, freq="QS")
TIME_COLUMNS = {
    "dates": DATES,
    "zoned dates": DATES.tz_localize("Europe/Paris"),
    "date objects": DATES.date,
    "periods": DATES.to_period("Q"),
    "ISO text": DATES.strftime("%Y-%m-%d"),
    "month text": DATES.strftime("%Y-%m"),
    "quarter text": DATES.to_period("Q").astype(str),
    "numbers as text": [str(number) for number in range(120)],
    "ordered factor": pd.Categorical.from_codes(range(120), DATES.strftime("%b %Y"), ordered=True),
}


def test_two_way_clusters_match_statsmodels(data):
    data["year"] = data.index % 11
    options = {"groups": data[["firm", "year"]].to_numpy(), "use_correction": False}
    uncorrected = smf.ols("y ~ x + z", data).fit(cov_type="cluster", cov_kwds=options).bse
    model = po.fit("y ~ x + z", data, cluster=["firm", "year"])
    assert_allclose(model.table().std_error, uncorrected * np.sqrt(11 / 10 * 119 / 117))
    assert "clustered by firm (20 clusters) and year (11 clusters)" in repr(model)


@pytest.mark.parametrize("kind", TIME_COLUMNS)
def test_newey_west_errors_match_statsmodels_in_any_row_order(data, kind):
    options = {"maxlags": None, "use_correction": True}
    expected = smf.ols("y ~ x + z", data).fit(cov_type="HAC", cov_kwds=options).bse
    shuffled = data.assign(date=TIME_COLUMNS[kind]).sample(frac=1, random_state=0)
    model = po.fit("y ~ x + z", shuffled, time="date")
    assert_allclose(model.table().std_error, expected)
    assert "HAC errors (4 lags of date)" in repr(model)


def test_driscoll_kraay_errors_match_statsmodels(data):
    data["year"] = data.index % 30
    options = {"time": data.year.to_numpy(), "maxlags": 3, "use_correction": "cluster"}
    expected = smf.ols("y ~ x", data).fit(cov_type="hac-groupsum", cov_kwds=options).bse
    assert_allclose(po.fit("y ~ x", data, time="year").table().std_error, expected)


def test_clusters_take_precedence_over_time(data):
    data["day"] = data.index
    model = po.fit("y ~ x", data, cluster="firm", time="day")
    assert_allclose(model.table(), po.fit("y ~ x", data, cluster="firm").table())
    assert_allclose(model.table("HAC"), po.fit("y ~ x", data, time="day").table())


def test_cov_argument_sets_every_standard_error(data):
    model, expected = po.fit("y ~ x", data, cov="HC3"), smf.ols("y ~ x", data).fit(cov_type="HC3")
    assert_allclose(model.table().std_error, expected.bse)
    assert_allclose(po.estimate_average_slope(model, "x").std_error, expected.bse["x"])
    assert "HC3 errors" in repr(model)


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({"time": "us_date"}, DataError, "pd.to_datetime"),
        ({"time": "dotted_month"}, DataError, "ambiguous"),
        ({"time": "month_first"}, DataError, "ambiguous"),
        ({"cov": "HC3", "cluster": "firm"}, InvalidArgumentError, "conflicts"),
        ({"cov": "robust"}, InvalidArgumentError, "HC3"),
        ({"time": "wave"}, DataError, "3 periods"),
        ({"cluster": ["g", "firm", "wave"]}, InvalidArgumentError, "one or two"),
        ({"cluster": np.arange(120)}, InvalidArgumentError, "column names"),
    ],
)
def test_invalid_column_names_its_cause(data, options, error, message):
    data = data.assign(us_date=DATES.strftime("%m/%d/%Y"), wave=data.index % 3)
    data["dotted_month"] = [f"{date.year}.{date.month}" for date in DATES]
    data["month_first"] = DATES.strftime("%m%Y")
    with pytest.raises(error, match=message):
        po.fit("y ~ x", data, **options)
