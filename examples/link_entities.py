"""Link names to a small, invented knowledge base, and show which other names decided each.

Every ambiguous name has a famous bearer and an obscure one. The last text is about the obscure ones,
none of which training has seen.
"""

import re

import probkern as pk

PAGES = {  # title: in-links, and the pages that it links to
    "Marlow (city)": (900, "Tessaly; River Ouven"),
    "Marlow Rovers": (60, "Northern League; Ada Brandt"),
    "Corvin (poet)": (700, "Tessaly; Winter Odes"),
    "Corvin (striker)": (25, "Marlow Rovers; Northern League"),
    "Halcyon (ship)": (400, "River Ouven; Marlow (city)"),
    "Halcyon (band)": (30, "Blue Static; Ina Voss"),
    "Juniper (tree)": (800, "Tessaly"),
    "Juniper (album)": (20, "Halcyon (band); Ina Voss; Blue Static"),
    "Rosalind (given name)": (1200, ""),
    "Rosalind Achterberg": (45, "Harbour Party; Senate of Tessaly; Tomas Achterberg"),
    "Tomas (saint)": (600, "Marlow (city)"),
    "Tomas Achterberg": (80, "Harbour Party; Senate of Tessaly"),
    "Tessaly": (5000, "Marlow (city); Senate of Tessaly"),
    "River Ouven": (300, "Marlow (city)"),
    "Northern League": (150, "Marlow Rovers"),
    "Ada Brandt": (15, "Marlow Rovers; Corvin (striker)"),
    "Winter Odes": (40, "Corvin (poet)"),
    "Blue Static": (35, "Halcyon (band)"),
    "Ina Voss": (18, "Halcyon (band); Juniper (album)"),
    "Harbour Party": (110, "Rosalind Achterberg; Senate of Tessaly"),
    "Senate of Tessaly": (200, "Tessaly; Harbour Party"),
}
TRAINING = [
    "[Marlow|Marlow (city)] stands on the [Ouven|River Ouven].",
    "[Corvin|Corvin (striker)] scored twice as [Marlow|Marlow Rovers] won the [League].",
    "[Brandt] will coach [Marlow|Marlow Rovers] for another year in the [League].",
    "[Corvin|Corvin (poet)] wrote the [Odes] in [Marlow|Marlow (city)].",
    "The [Halcyon|Halcyon (ship)] sailed up the [Ouven] to [Marlow|Marlow (city)].",
    "[Voss] left [Halcyon|Halcyon (band)] after [Juniper|Juniper (album)] came out.",
    "[Static] has signed [Halcyon|Halcyon (band)], says [Voss].",
    "[Juniper|Juniper (tree)] grows wild along the [Ouven].",
]
TEXT = (
    "[Rosalind] will not seek the seat in the [Senate] that [Tomas] held for the [Harbour Party], "
    "she said on a walk by the [Ouven], before watching the [League] final."
)


def document(text):
    """Each [name] or [name|gold] is a mention. Its candidates are the titles that contain it."""
    return {
        "mentions": [
            {
                "text": name,
                "gold": gold or None,
                "candidates": [
                    {"id": title, "title": title, "inlinks": n, "links": links.split("; ")}
                    for title, (n, links) in PAGES.items()
                    if name in title
                ],
            }
            for name, gold in re.findall(r"\[([^|\]]+)\|?(.*?)\]", text)
        ]
    }


linker = pk.EntityLinker(k=2).fit([document(text) for text in TRAINING])
decisions = linker.explain(document(TEXT))

if __name__ == "__main__":
    print(TEXT, *decisions, sep="\n")
