"""What did vitamin A do to child survival, when a fifth of those assigned to it never took it?

The trial is Sommer and Zeger's (1991), and the bounds are Balke and Pearl's (1997). Each child has
potential outcomes: x0 and x1 say whether they would take the vitamin if assigned to control or to
treatment, and y0 and y1 whether they would survive without it or with it. Assignment was random and
is taken to act only through the vitamin, so each arm shows some shares of that one population.
"""

import probkern as pk
from probkern import P

# Children by arm, then by (took the vitamin, survived).
TRIAL = {
    0: {(0, 0): 74, (0, 1): 11_514, (1, 0): 0, (1, 1): 0},
    1: {(0, 0): 34, (0, 1): 2_385, (1, 0): 12, (1, 1): 9_663},
}
observed = [
    P({f"x{arm}": took, f"y{took}": survived}) == count / sum(children.values())
    for arm, children in TRIAL.items()
    for (took, survived), count in children.items()
]
states = {name: [0, 1] for name in ("x0", "x1", "y0", "y1")}
trial = pk.Marginals({}, states=states).assuming(*observed)

effect = P({"y1": 1}) - P({"y0": 1})
compliers = {"x0": 0, "x1": 1}
results = {
    "on all children": trial.bounds(effect),
    "if the vitamin harms no child": trial.assuming(P({"y0": 1, "y1": 0}) == 0).bounds(effect),
    "on those who comply": trial.bounds(P({"y1": 1}, compliers) - P({"y0": 1}, compliers)),
}

if __name__ == "__main__":
    for name, (lower, upper) in results.items():
        print(f"The effect on survival, {name}: from {lower:.4f} to {upper:.4f}")
