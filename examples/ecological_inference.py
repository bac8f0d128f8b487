"""How did the young vote? Each ward reports its voters' ages and its votes, but never both together.

The figures in wards/ are invented. Some ballots were spoilt, so the votes fall short of the voters.
"""

from pathlib import Path

import probkern as pk

FOLDER = Path(__file__).parent / "wards"
FILES = [FOLDER / "ages.csv", FOLDER / "votes.csv"]

young, old = (pk.P({"vote": "for"}, given={"age": age}) for age in ("young", "old"))
result = pk.bound_groups(FILES, "ward", young, remainder=True)
assumed = pk.bound_groups(FILES, "ward", young, assume=young >= old, remainder=True)

if __name__ == "__main__":
    for ward, (lower, upper) in result.groups.items():
        print(f"{ward:10} {lower:.2f} to {upper:.2f}")
    print("All wards:", result.overall)
    print("If the young were no less in favour than the old, in each ward:", assumed.overall)
