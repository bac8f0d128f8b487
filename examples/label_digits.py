"""Label handwritten digits at 95% precision from 250 labels, and then do a second round."""

import numpy as np
from sklearn.datasets import load_digits

import probkern as pk

X, truth = load_digits(return_X_y=True)
y = np.full(len(X), None)  # None marks a row as unlabelled
first = np.random.default_rng(0).choice(len(X), 250, replace=False)
y[first] = truth[first]
suggested = np.zeros(len(X), bool)

for number in (1, 2):
    blank = np.flatnonzero([label is None for label in y])
    labeller = pk.Labeller(precision=0.95).fit(X, y, suggested=suggested)
    result = labeller.label(X[blank], n_suggestions=30)
    right = (result.labels == truth[blank])[result.accepted]
    print(f"Round {number}: {result}\nIn fact {right.mean():.1%} of them are right.\n")
    asked = blank[result.suggestions]
    y[asked], suggested[asked] = truth[asked], True

print(labeller.report_.by_class[8])
print(f"Row {blank[0]} is {result.reason(0)}. By counts alone, {result.support(0)}.")
