import numpy as np
import pytest

import probkern as pk
from probkern.columns.cells import typed
from probkern.columns.column_types import ColumnType, column_type
from probkern.columns.encoders import FIT_ENCODER
from probkern.columns.frames import read_cells, read_frame
from probkern.columns.table import encode, features


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([f"{i % 30:03}" for i in range(300)], ColumnType.CATEGORY),
        ([f"{i * i % 997:05}" for i in range(600)], ColumnType.NUMBER),  # too many to tell apart
        ([f"{i:05}" for i in range(300)], ColumnType.IDENTIFIER),
        ([f"2020-01-{1 + i % 28:02}" for i in range(300)], ColumnType.DATE),
        ([f"the {'ab'[i % 2]}x {'cde'[i % 3]}y {i}" for i in range(300)], ColumnType.FREE_TEXT),
        ([f"k{i}" for i in range(300)], ColumnType.UNIQUE_TEXT),
        (["a"] * 300, ColumnType.CONSTANT),
        ([None] * 300, ColumnType.EMPTY),
    ],
)
def test_types(values, expected):
    assert column_type("c", typed("c", read_cells(values, "c"), [])) is expected


def test_any_learner_can_stand_on_the_encoders():
    rng = np.random.default_rng(0)
    size, is_red = rng.normal(size=80), rng.random(80) < 0.5
    rows = {"size": [f"{s:.3f} kg" for s in size], "colour": np.where(is_red, "Red", "blue")}
    frame = {name: typed(name, cells, []) for name, cells in read_frame(rows, "X")[0].items()}
    encoders = [FIT_ENCODER[column_type(name, cells)](name, cells) for name, cells in frame.items()]
    gp = pk.GPRegressor().fit(
        features(encode(frame.values(), encoders, 80), encoders), size + 3 * is_red
    )

    new = read_frame({"size": [0.5, -1, 0], "colour": ["RED ", "blue", "green"]}, "X")[0]
    X = features(encode((e.conform(new[e.name], []) for e in encoders), encoders, 3), encoders)
    assert X[:, 1:].tolist() == [[1, 0], [0, 1], [0, 0]]
    assert gp.predict(X[:2]) == pytest.approx([3.5, -1], abs=0.2)
