from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probkern import E, P
from probkern.bounds.domain import Domain
from probkern.bounds.facts.notation import read_facts, read_question

DOMAIN = Domain(
    {
        "Flu": ["No", "Yes"],
        "a": [0, 1, 2],
        "age (years)": ["<5", "5-64", "65+"],
        "pay": ["1,000", "1", "000", ">=2 (or more)", "a or b"],
    }
)
FLU, A = P({"Flu": "Yes"}), P({"a": 1})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p( flu = YES|A=1 )", P({"Flu": "Yes"}, {"a": 1})),
        ("P(a=0,2, flu=yes)", P({"a": [0, 2], "Flu": "Yes"})),
        ("P(a!=1 and flu==yes)", P({"a": [0, 2], "Flu": "Yes"})),
        ("P(age (years)=<5 or 65+ & a=1)", P({"age (years)": ["<5", "65+"], "a": 1})),
        ("P(pay=1,000 | pay=>=2 (or more))", P({"pay": "1,000"}, {"pay": ">=2 (or more)"})),
        ("P('pay'=\"1\", '000', a or b)", P({"pay": ["1", "000", "a or b"]})),
        ("1 - 2*P(a=1)/4 − -P(flu=yes)", 1 - 0.5 * A + FLU),
        ("(P(a=1) - 10%) / P(flu=yes) + 1e2", (A - 0.1) / FLU + 100),
        ("E(a | flu=yes)", E("a", {"Flu": "Yes"})),
        ("E[a | flu=yes] – P[a=1]", E("a", {"Flu": "Yes"}) - A),
        ("E(flu: no=-1, yes=2.5)", E("Flu", values={"No": -1, "Yes": 2.5})),
    ],
)
def test_questions(text, expected):
    assert repr(read_question(text, DOMAIN)) == repr(expected)
    assert repr(read_question(repr(expected), DOMAIN)) == repr(expected)


def test_facts():
    facts = read_facts("0.1 ≤ P(a=1) = P(flu=yes)", DOMAIN)
    assert repr(facts) == "[0.1 <= P(a=1), P(a=1) == P(Flu=Yes)]"


@pytest.mark.parametrize(
    ("text", "words", "rest"),
    [
        ("P(fluu=yes) <= 1", "Did you mean 'Flu'", "fluu=yes) <= 1"),
        ("P(flu=yse) <= 1", "Did you mean 'Yes'", "yse) <= 1"),
        ("P(a=1, fl=no) <= 1", "Did you mean 'Flu'", "fl=no) <= 1"),
        ("P(flu | a=1) <= 1", "= and a state", "| a=1) <= 1"),
        ("P(a=1, a=2) <= 1", "twice", "a=2) <= 1"),
        ("P(a=1", "closing bracket", ""),
        ("P(a=1)", "needs a comparison", ""),
        ("P(a=1) < 1", "<=", "< 1"),
        ("P(a>=1) <= 1", "List them", ">=1) <= 1"),
        ("0 <= P(a=1) <= 40", "40%", "40"),
        ("40 => P(a=1)", "40%", "40 => P(a=1)"),
        ("P(a=1) <= 0,4", "decimal point", ",4"),
        ("P(a=1) / 0 <= 1", "by 0", "0 <= 1"),
        ("P(a=1) * P(a=2) <= 1", "Only a number", "P(a=2) <= 1"),
        ("print(1)", "Expected P", "print(1)"),
        ("(" * 45, "nested", "(" * 4),
    ],
)
def test_a_slip_is_pointed_at(text, words, rest):
    with pytest.raises(ValueError, match=words) as caught:
        read_facts(text, DOMAIN)
    _, shown, pointer = str(caught.value).split("\n")
    assert shown[pointer.index("^") :] == rest


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"()|,=+-*/:%01a '", "P(", "E(", "a=1", "P(a=1)", "<=", " or "])))
def test_any_text_gives_facts_or_a_message(pieces):
    with suppress(ValueError):
        assert read_facts("".join(pieces), DOMAIN)
