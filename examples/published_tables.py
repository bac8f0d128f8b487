"""From three separate reports to a conclusion: who can be treated for flu without a test?

The figures are invented. Each report crosses one finding with the diagnosis, in its own format, and
none follows a patient across findings. Suppose that treatment is right above a probability of 0.7,
and ruled out below 0.1.
"""

import pandas as pd

import probkern as pk


def report(finding: str, rows: dict[str, list[float]]) -> pd.DataFrame:
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["no", "yes"])
    return table.rename_axis(index=finding, columns="flu")


# Counts of 2,000 patients, percentages to one decimal, and shares to two.
cough = report("cough", {"no": [1404, 30], "yes": [196, 370]})
fever = report("fever", {"no": [77.1, 3.3], "yes": [2.9, 16.8]}) / 100
contact = report("contact", {"household": [0.04, 0.11], "work": [0.14, 0.06], "none": [0.62, 0.03]})
marginals = pk.Marginals([cough, fever, contact], rounded=True)

PATIENTS = {
    "no cough, no fever": {"cough": "no", "fever": "no"},
    "cough": {"cough": "yes"},
    "cough, no fever": {"cough": "yes", "fever": "no"},
    "cough, fever": {"cough": "yes", "fever": "yes"},
    "cough, fever, contact": {"cough": "yes", "fever": "yes", "contact": ["household", "work"]},
    "cough, fever, no contact": {"cough": "yes", "fever": "yes", "contact": "none"},
}
results = {name: marginals.bounds({"flu": "yes"}, given) for name, given in PATIENTS.items()}

if __name__ == "__main__":
    for name, (lower, upper) in results.items():
        verdict = "treat" if lower > 0.7 else "rule out" if upper < 0.1 else "test"
        print(f"{name:26} p(flu) is from {lower:.3f} to {upper:.3f}: {verdict}")

    print("\nThe lower bound for cough and fever rests on:")
    for cell in results["cough, fever"].cells:
        if cell.end == "lower":
            print(
                f"  {cell.states}, from {cell.low:.4f} to {cell.high:.4f}, which {cell.effect} it"
            )

    print("\nIt cannot be improved. This population matches all three reports and attains it:")
    witness = marginals.witness({"flu": "yes"}, PATIENTS["cough, fever"], end="lower")
    print(pd.DataFrame(witness.rows).assign(share=witness.probabilities).to_string(index=False))
