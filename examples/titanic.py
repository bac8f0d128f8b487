"""How did the Titanic's first-class women fare, if only three two-way tables are known?

The counts were compiled by Robert Dawson (1995). The full list shows that 141 of 145 survived.
"""

import probkern as pk
from probkern import P

tables = pk.Marginals.from_counts(
    {
        ("class", "survived"): [[122, 203], [167, 118], [528, 178], [673, 212]],
        ("sex", "survived"): [[1364, 367], [126, 344]],
        ("class", "sex"): [[180, 145], [179, 106], [510, 196], [862, 23]],
    },
    states={
        "class": ["1st", "2nd", "3rd", "crew"],
        "sex": ["male", "female"],
        "survived": ["no", "yes"],
    },
)
women, men = (P({"survived": "yes"}, {"class": "1st", "sex": sex}) for sex in ("female", "male"))
results = {
    "from the tables alone": tables.bounds(women),
    "if they fared no worse than first-class men": tables.assuming(women >= men).bounds(women),
    "less that of first-class men": tables.bounds(women - men),
}
estimate = tables.max_entropy().evaluate(women)

if __name__ == "__main__":
    for name, (lower, upper) in results.items():
        print(f"Their survival, {name}: from {lower:.4f} to {upper:.4f}")
    print(f"The maximum-entropy estimate is {estimate:.3f}, and the truth {141 / 145:.3f}.")
