import datetime as dt

import numpy as np
import pandas as pd
import pytest

from probkern.columns.design.imputation import Imputer
from probkern.columns.design.matrix import Design, read_table
from probkern.columns.notices import NotADate, NumbersForCategories


def features(table, new=None, notices=None):
    design = Design.fit(*read_table(table))
    return design.matrix(
        design.read(table if new is None else new, "it"), [] if notices is None else notices
    )


DAYS = [dt.datetime(2020, 1, 3) + dt.timedelta(days=17 * i) for i in range(40)]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y"]
)
def test_dates_as_text_equal_dates(form):
    written = {"day": [day.strftime(form) for day in DAYS]}
    np.testing.assert_allclose(features(written), features(pd.DataFrame({"day": DAYS})))


def test_the_order_of_day_and_month_is_kept_or_asked_for():
    written = {"day": [day.strftime("%d/%m/%Y") for day in DAYS]}
    np.testing.assert_allclose(features(written, {"day": ["03/01/2020"]}), features(written)[:1])
    with pytest.raises(ValueError, match=r"'day'.*'03/04/2020'.*day or the month"):
        features({"day": ["03/04/2020", "05/06/2020"]})


def test_what_is_no_date_is_a_gap_with_a_notice():
    notices = []
    matrix = features({"day": DAYS}, {"day": ["soon", None, "5"]}, notices)
    assert notices == [NotADate("day", "", 0, 0)]
    assert notices[0].count == 2
    assert (matrix == matrix[1]).all()
    with pytest.raises(ValueError, match="'day' held dates"):
        features({"day": DAYS}, {"day": [2020.0]})


@pytest.mark.parametrize("frequency", ["W", "M", "Q", "Y"])
def test_periods_are_their_first_days(frequency):
    periods = pd.Series([*pd.period_range("2001", periods=30, freq=frequency), None])
    expected = features({"when": periods.dt.start_time})
    for column in (periods, list(periods)):
        np.testing.assert_allclose(features({"when": column}), expected)


def test_months_as_text_are_dates():
    months = pd.date_range("2001", periods=30, freq="MS")
    written = {"month": list(months.strftime("%Y-%m"))}
    np.testing.assert_allclose(features(written), features({"month": pd.Series(months)}))


def test_flags_stand_for_0_and_1():
    digits, flags = {"sold": [0, 1, None]}, {"sold": [False, True, None]}
    np.testing.assert_allclose(features(digits, flags), features(digits))
    np.testing.assert_allclose(features(flags, digits), features(flags))


def test_codes_in_place_of_categories_get_a_notice():
    notices = []
    features({"town": pd.Categorical([3, 5])}, {"town": [3, 4]}, notices)
    features({"town": ["Ely", "Bath"]}, {"town": [np.nan]}, notices)
    assert not notices
    features({"town": ["Ely", "Bath"]}, {"town": [0, 1]}, notices)
    assert notices == [NumbersForCategories("town")]


def test_durations_are_numbers():
    minutes = [1.0, 5.0, np.nan, 90.0]
    waits = pd.to_timedelta(minutes, unit="min")
    expected = features({"wait": minutes})
    for column in (pd.Series(waits), waits.to_numpy(), list(waits), list(waits.to_numpy())):
        np.testing.assert_allclose(features({"wait": column}), expected)


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_the_unit_of_a_column_does_not_matter(unit):
    x = np.random.default_rng(0).lognormal(0, 2, (50, 1))
    np.testing.assert_allclose(features(x * unit), features(x), atol=1e-9)


def test_a_wild_value_leaves_the_other_rows_apart():
    x = np.r_[np.linspace(0, 1, 99), 1e9]
    assert features({"x": x})[:99].std(axis=0).max() > 0.9


def test_imputation_finds_the_conditional_mean():
    rng = np.random.default_rng(0)
    covariance = np.array([[1, 0.9, 0.3], [0.9, 1, 0], [0.3, 0, 1]])
    X = rng.multivariate_normal([0, 1, 0], covariance, 2000)
    X[rng.random(X.shape) < 0.2] = np.nan
    filled = Imputer.fit(X).filled(np.array([[np.nan, 2, 1], [np.nan, np.nan, 1]]))
    np.testing.assert_allclose(filled, [[1.2, 2, 1], [0.3, 1, 1]], atol=0.08)
