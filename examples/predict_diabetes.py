"""Predict how diabetes progresses in a year, from a raw table of 442 patients (Efron et al., 2004).

It draws two pictures into diabetes.png, for which it needs matplotlib.
"""

import numpy as np
from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

import probkern as pk

NAMES = ["age", "sex", "body mass index", "blood pressure", "cholesterol", "LDL", "HDL"]
NAMES += ["cholesterol / HDL", "log triglycerides", "blood sugar"]

rows, new_rows, y, new_y = train_test_split(
    *load_diabetes(return_X_y=True, scaled=False), random_state=0
)
# A pandas, polars or Arrow frame would do as well, and may hold categories, dates and gaps.
patients, new_patients = (dict(zip(NAMES, part.T, strict=True)) for part in (rows, new_rows))
gp = pk.GPRegressor(kernel="auto").fit(patients, y)

if __name__ == "__main__":
    mean, std = gp.predict(new_patients, return_std=True)
    error, held = np.sqrt(np.mean((new_y - mean) ** 2)), np.mean(abs(new_y - mean) < 1.96 * std)
    print(
        f"On {new_y.size} new patients the error is {error:.0f}, and {held:.0%} lie in their 95% interval."
    )
    for name, share in sorted(gp.relevances_.items(), key=lambda item: -item[1])[:4]:
        print(f"  {name:20}{share:4.0%}")

    left, right = pyplot.subplots(1, 2, figsize=(11, 3.6), layout="constrained")[1]
    pk.plot.relevances(gp, ax=left)
    pk.plot.prediction(gp, patients, y, column="body mass index", ax=right)
    right.set_ylabel("progression")
    pyplot.savefig("diabetes.png")
    pyplot.close()
    print("Both pictures are in diabetes.png.")
