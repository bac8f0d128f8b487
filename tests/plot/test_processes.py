import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot
from scipy import sparse
from sklearn.exceptions import NotFittedError

import probkern as pk

PRICE, TOWN = r"$ in \frac{ $", r"$\bad{$"  # no formulas that matplotlib could draw
N = 61


@pytest.fixture(autouse=True)
def _close():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "empty": np.nan,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(3 * rng.permutation(N), "D"),
            PRICE: rng.normal(size=N),
            "town": rng.choice(["Ely", TOWN, "Bath"], N, p=[0.6, 0.2, 0.2]),
        }
    )
    y = (3 * X[PRICE] + (X.town == "Ely") + 0.1 * rng.normal(size=N)).rename(TOWN)
    X.loc[:1, PRICE] = X.loc[2:3, "day"] = X.loc[4:5, "town"] = None
    return pk.GPRegressor("auto").fit(X, y), X, y


def texts(labels):
    return [label.get_text().replace(r"\$", "$") for label in labels]


def ends(ax):
    """The lower and upper end of a band, at each place."""
    x, y = ax.collections[0].get_paths()[0].vertices.T
    return pd.Series(y).groupby(x).agg(["min", "max"]).to_numpy().T


def test_relevances_are_ranked_and_the_rest_are_counted(fitted):
    gp, *_ = fitted
    ax = pk.plot.relevances(gp, k=2)
    assert texts(ax.get_yticklabels()) == [PRICE, "town"]
    assert [bar.get_width() for bar in ax.patches] == [gp.relevances_[n] for n in (PRICE, "town")]
    assert ax.yaxis_inverted()
    assert ax.get_title().startswith("2 more")
    ax.figure.canvas.draw()


@pytest.mark.parametrize("column", [PRICE, "day", "town"])
def test_the_prediction_is_that_of_typical_rows(fitted, column):
    gp, X, y = fitted
    ax = pk.plot.prediction(gp, X, y, column=column)
    places, drawn = ax.lines[0].get_data()
    values = texts(ax.get_xticklabels()) if column == "town" else places
    typical = {"day": X.day.median(), PRICE: X[PRICE].median(), "town": "Ely"}
    mean, std = gp.predict(pd.DataFrame(typical | {column: values}), return_std=True)
    np.testing.assert_allclose(drawn, mean, atol=1e-8)
    if column == "town":
        assert values == [TOWN, "Bath", "Ely"]
        band = np.array(ax.collections[0].get_segments())[:, :, 1].T
    else:
        assert (places[0], places[-1]) == (X[column].min(), X[column].max())
        band = ends(ax)
    np.testing.assert_allclose(band, [mean - 1.96 * std, mean + 1.96 * std], atol=1e-3)
    points = np.ma.compress_rows(np.ma.masked_invalid(ax.collections[1].get_offsets()))
    np.testing.assert_array_equal(points[:, 1], y[X[column].notna()])
    ax.figure.canvas.draw()


def test_the_column_is_the_most_relevant_or_is_given_by_place(fitted):
    gp, X, _ = fitted
    assert texts([pk.plot.prediction(gp, X).xaxis.label]) == [PRICE]
    assert pk.plot.prediction(gp, pl.from_pandas(X), column=-1).get_xlabel() == "town"


def test_years_of_dates_keep_to_one_weekday():
    X = {"day": [datetime.date(2000, 1, 3) + datetime.timedelta(200 * i) for i in range(20)]}
    ax = pk.plot.prediction(pk.GPRegressor("auto").fit(X, np.arange(20)), X)
    assert set(pd.DatetimeIndex(ax.lines[0].get_xdata()).day_of_week) == {0}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_a_given_kernel_with_two_targets(form):
    X = np.c_[np.arange(11) % 2, np.linspace(0, 3, 11)]
    y = pd.DataFrame({"_up": X.sum(axis=1), "down": -X[:, 1]})
    gp = pk.GPRegressor(pk.MondrianKernel(), noise=0.1, tune_kernel=False).fit(form(X), y)
    ax = pk.plot.prediction(gp, form(X), y, column=1)
    grid = ax.lines[0].get_xdata()
    expected = gp.predict(form(np.c_[0 * grid, grid]))
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], expected.T)
    assert "_up" in texts(ax.get_legend().get_texts())[0]
    assert texts(pk.plot.prediction(gp, form(X), column=0).get_xticklabels()) == ["0", "1"]
    with pytest.raises(ValueError, match="Say which column"):
        pk.plot.prediction(gp, form(X))


@pytest.mark.parametrize("include_noise", [True, False])
def test_the_band_of_counts_matches_the_posteriors_draws(include_noise):
    X = np.linspace(-2, 2.5, 50)[:, None]
    y = np.random.default_rng(0).poisson(np.exp(X[:, 0]))
    gp = pk.GPRegressor("auto", likelihood="poisson").fit(X, y)
    band = ends(pk.plot.prediction(gp, X, y, include_noise=include_noise))
    draws = gp.sample_y(X[[0, -1]], 10_000, include_noise=include_noise)
    expected = np.quantile(draws, [0.025, 0.975], axis=1)
    np.testing.assert_allclose(band[:, [0, -1]], expected, rtol=0.1, atol=include_noise)
    assert band.min() >= 0


def test_what_cannot_be_drawn_is_refused_before_a_figure_is_made(fitted):
    gp, X, y = fitted
    given = pk.GPRegressor().fit([[0.0], [1.0], [2.0]], [0, 1, 4])
    for error, message, draw in [
        (TypeError, "takes a GPRegressor or", lambda: pk.plot.relevances(gp.relevances_)),
        (NotFittedError, "not fitted", lambda: pk.plot.relevances(pk.GPClassifier("auto"))),
        (ValueError, 'only for kernel="auto"', lambda: pk.plot.relevances(given)),
        (TypeError, "got GPClassifier", lambda: pk.plot.prediction(pk.GPClassifier(), X)),
        (ValueError, "no column 'Town'", lambda: pk.plot.prediction(gp, X, column="Town")),
        (TypeError, "one name", lambda: pk.plot.prediction(gp, X, column=["town"])),
        (ValueError, "'empty' aside", lambda: pk.plot.prediction(gp, X, column="empty")),
        (ValueError, "no values", lambda: pk.plot.prediction(gp, X[:2])),
        (ValueError, "X's 61", lambda: pk.plot.prediction(gp, X, y[1:])),
    ]:
        with pytest.raises(error, match=message):
            draw()
    assert not pyplot.get_fignums()
