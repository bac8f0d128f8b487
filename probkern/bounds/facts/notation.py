"""Read questions and facts from text, such as "P(y=yes | a=1) <= 0.4". Nothing is evaluated as code.

    facts    = sum relation sum [relation sum]
    sum      = product {("+" | "-") product}
    product  = factor {("*" | "/") factor}
    factor   = {"+" | "-"} (number ["%"] | "(" sum ")" | "P(" event ["|" event] ")"
               | "E(" name [":" state "=" number {"," state "=" number}] ["|" event] ")")
    event    = name ("=" | "!=") state {("or" | ",") state} [("," | "&" | "and") event]

P and E may take square brackets. Names and states are matched against those of the tables,
so they may hold any character.
"""

import difflib
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NoReturn

from ..._run.checks import listing
from ...columns.spelling import fold
from ..domain import Domain
from ..tables import Event
from .quantities import E, Fact, P, Quantity, as_sum

MAX_DEPTH = 40  # of brackets and ratios

_RELATIONS = {
    **dict.fromkeys(["<=", "=<", "≤"], "<="),
    **dict.fromkeys([">=", "=>", "≥"], ">="),
    **dict.fromkeys(["==", "="], "=="),
}
_SIGN = "[-+−–]"
_SURELY_PERCENT = 2  # arithmetic may leave a limit on a probability a little over 1
_NUMBER = r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_AFTER_NAME = re.compile(r"!=|≠|=")
_ORDER = re.compile("[<>≤≥]")
_AFTER_MEAN_NAME = re.compile(r"[:|)\]]|$")
_AFTER_STATE = re.compile(r"[,|&)\]]|\s(?:or|and)\s|$")
_CALL = re.compile(r"([PpEe])r?\s*[(\[]((?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*)")
_QUOTED = r"\"[^\"]*\"|'[^']*'"


def as_question(question: Quantity | str, domain: Domain) -> Quantity:
    if isinstance(question, str):
        return read_question(question, domain)
    if not isinstance(question, Quantity):
        raise TypeError(f"A question is made of P(...) and E(...), got {question!r}.")
    return question


def query_as_question(
    query: Mapping | Quantity | str, given: Mapping | None, domain: Domain
) -> Quantity:
    """From the arguments of `Marginals.bounds`."""
    if isinstance(query, Fact):
        raise TypeError(f"{query} is a fact, not a question. Facts go to assuming().")
    if not isinstance(query, Quantity | str):
        query_as_events(query, given, domain)  # its errors name `query`, where P's would not
        return P(query, given)
    if given is not None:
        raise TypeError(f"given cannot go with the question {query}: put it inside P or E.")
    return as_question(query, domain)


def query_as_events(query: Mapping, given: Mapping | None, domain: Domain) -> tuple[Event, Event]:
    events = domain.event(query, "query"), domain.event(given, "given")
    if query is None or not len(query):
        raise ValueError("query is empty: name a variable and its state, such as {'y': 1}.")
    return events


def as_facts(facts: Iterable[Fact | str | Iterable[Fact | str]], domain: Domain) -> list[Fact]:
    found = []
    for item in facts:
        if isinstance(item, Fact):
            found.append(item)
        elif isinstance(item, str):
            found += read_facts(item, domain)
        elif isinstance(item, Iterable) and not hasattr(item, "items"):
            found += as_facts(item, domain)
        else:
            raise TypeError(
                f"A fact is a comparison, such as P({{'y': 1}}) <= 0.4, but got {item!r}."
            )
    return found


def mentions_in_text(text: str) -> Iterator[tuple[str, list[str]]]:
    """The names and states in a question or a fact, roughly: a grid may need them to name its top."""
    for letter, inside in _CALL.findall(text):
        if letter in "Ee":
            yield re.split("[:|]", inside)[0].strip(" '\""), []
            inside = inside.partition("|")[2]
        for part in re.split(r"[,|&]|\s(?:and|or)\s", inside):
            name, equals, state = part.partition("=")
            if equals:
                yield name.strip(" !'\""), [state.strip(" ='\"")]


def read_question(text: str, domain: Domain) -> Quantity:
    parser = _Parser(text, domain)
    question = parser.sum()
    parser.finish("A question has no comparison: that makes it a fact.")
    if not isinstance(question, Quantity):
        parser.fail("A question needs a P(...) or an E(...).", 0)
    return question


def read_facts(text: str, domain: Domain) -> list[Fact]:
    """One fact, or two from low <= x <= high."""
    parser = _Parser(text, domain)
    facts = []
    start = parser.skip_spaces()
    left = parser.sum()
    while relation := parser.take("|".join(_RELATIONS)):
        at = parser.skip_spaces()
        right = parser.sum()
        for one, other in ((left, right), (right, left)):
            if isinstance(one, P) and isinstance(other, float) and other >= _SURELY_PERCENT:
                place = start if other is left else at
                parser.fail(f"A probability is at most 1. Did you mean {other:g}%?", place)
        if isinstance(left, Quantity):
            facts.append(Fact(left, _RELATIONS[relation], as_sum(right)))
        elif isinstance(right, Quantity):
            facts.append(Fact(as_sum(left), _RELATIONS[relation], right))
        else:
            parser.fail("A fact needs a P(...) or an E(...).", 0)
        left, start = right, at
    parser.finish("A fact compares by <=, >= or ==. Bounds cannot tell < from <=.")
    if not facts:
        parser.fail("A fact needs a comparison: <=, >= or ==.")
    return facts


class _Parser:
    """Recursive descent, with one method for each rule of the grammar."""

    def __init__(self, text: str, domain: Domain) -> None:
        self.text = re.sub(r"\s", " ", text)
        self.domain = domain
        self.at = 0
        self.depth = 0

    def fail(self, why: str, at: int | None = None) -> NoReturn:
        at = self.skip_spaces() if at is None else at
        start = max(at - 100, 0)
        shown = self.text[start : at + 100]
        raise ValueError(f"{why}\n  {shown}\n  {' ' * (at - start)}^") from None

    def skip_spaces(self) -> int:
        while self.text.startswith(" ", self.at):
            self.at += 1
        return self.at

    def peek(self, pattern: str) -> str:
        found = re.compile(pattern).match(self.text, self.skip_spaces())
        return found[0] if found else ""

    def take(self, pattern: str) -> str:
        found = self.peek(pattern)
        self.at += len(found)
        return found

    def expect(self, pattern: str, what: str) -> str:
        return self.take(pattern) or self.fail(f"Expected {what}.")

    def finish(self, about_comparisons: str) -> None:
        if self.peek("[<>=≤≥≠]|!="):
            self.fail(about_comparisons)
        if self.peek(r",\d"):
            self.fail("Write numbers with a decimal point, and no commas.")
        if self.peek("."):
            self.fail("Expected +, -, *, / or the end.")

    def sum(self) -> Quantity | float:
        total = self.product()
        while self.peek(_SIGN):
            total = total + self.product()
        return total

    def product(self) -> Quantity | float:
        depth = self.depth
        result = self.factor()
        while operator := self.take("[*×/]"):
            at = self.skip_spaces()
            other = self.factor()
            if operator == "/":
                if not isinstance(other, Quantity) and other == 0:
                    self.fail("This divides by 0.", at)
                self.deepen()
                result = result / other
            elif isinstance(result, Quantity) and isinstance(other, Quantity):
                self.fail("Only a number can multiply a probability or a mean.", at)
            else:
                result = result * other  # type: ignore[operator]
        self.depth = depth
        return result

    def deepen(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"Brackets and ratios may be nested {MAX_DEPTH} deep at most.")

    def factor(self) -> Quantity | float:
        negative = False
        while sign := self.take(_SIGN):
            if sign != "+":
                negative = not negative
        value: Quantity | float
        if self.peek(_NUMBER):
            value = self.number()
        elif self.take(r"[Pp]r? *[(\[]"):
            value = P(self.event(), self.evidence())
        elif self.take(r"[Ee] *[(\[]"):
            value = self.mean()
        else:
            self.expect(r"\(", "P(...), E(...), a number or a bracket")
            self.deepen()
            value = self.sum()
            self.expect(r"\)", "a closing bracket")
        return -value if negative else value

    def number(self) -> float:
        at = self.skip_spaces()
        value = float(self.expect("[-+]?" + _NUMBER, "a number"))
        if abs(value) > 1e100:
            self.fail("This number is too large.", at)
        return value / 100 if self.take("%") else value

    def evidence(self) -> dict:
        given = self.event() if self.take(r"\|") else {}
        self.expect(r"[)\]]", "a closing bracket")
        return given

    def mean(self) -> E:
        name = self.name(_AFTER_MEAN_NAME)
        values: dict[Hashable, float] = {}
        while self.take("," if values else ":"):
            at = self.skip_spaces()
            state = self.state(name, _AFTER_NAME)
            if state in values:
                self.fail(f"The state {state!r} has a value already.", at)
            self.expect("=", "= and this state's value")
            values[state] = self.number()
        return E(name, self.evidence(), values or None)

    def event(self) -> dict:
        event: dict[Hashable, list] = {}
        while not event or self.take(r"[,&]|and\b"):
            at = self.skip_spaces()
            name = self.name(_AFTER_NAME)
            if name in event:
                self.fail(f"{name!r} is named twice. For either state, write {name}=A or B.", at)
            is_negated = self.expect("!=|≠|==?", "= and a state") in ("!=", "≠")
            states = [self.state(name, _AFTER_STATE)]
            while self.take(r"or\b") or self.take_comma_before_state(name):
                states.append(self.state(name, _AFTER_STATE))
            if is_negated:
                states = [state for state in self.states_of(name) if state not in states]
            event[name] = states
        return event

    def take_comma_before_state(self, name: Hashable) -> bool:
        """A comma leads to another variable if an = follows, and otherwise to another state."""
        start = self.at
        if self.take(",") and (
            self.find(self.states_of(name), _AFTER_STATE)
            or not (self.find(self.domain.names, _AFTER_NAME) or self.peek(r"[^,|)\]]*[=≠]"))
        ):
            return True
        self.at = start
        return False

    def states_of(self, name: Hashable) -> Sequence[Hashable]:
        return self.domain.states[self.domain.variable(name)]

    def name(self, ending: re.Pattern[str]) -> Hashable:
        # Finding a name that lacks its state gives the better message.
        if not self.find(self.domain.names, ending):
            if ordered := self.find(self.domain.names, _ORDER):
                name, at = ordered
                self.fail(f"States have no order here. List them, as in {name}=A or B.", at)
            if self.find(self.domain.names, _AFTER_STATE):
                ending = _AFTER_STATE
        return self.choose(self.domain.names, ending, "variable", "", "The variables are")

    def state(self, name: Hashable, ending: re.Pattern[str]) -> Hashable:
        return self.choose(self.states_of(name), ending, "state", f" of {name!r}", "Its states are")

    def find(
        self, known: Sequence[Hashable], ending: re.Pattern[str]
    ) -> tuple[Hashable, int] | None:
        """The longest of `known` that stands here, before an `ending`, and where it stops."""
        start = self.skip_spaces()
        reach = start + 2 * max(len(str(label)) for label in known) + 40
        stops = [found.start() for found in ending.finditer(self.text, start, reach)]
        spans = [(self.text[start:stop].strip(), stop) for stop in reversed(stops)]
        if quoted := self.peek(_QUOTED):
            spans.append((quoted[1:-1], start + len(quoted)))
        for typed, stop in spans:
            alike = [label for label in known if str(label) == typed]
            alike = alike or [label for label in known if fold(str(label)) == fold(typed)]
            if len(alike) == 1:
                return alike[0], stop
        return None

    def choose(
        self, known: Sequence[Hashable], ending: re.Pattern[str], kind: str, owner: str, lead: str
    ) -> Hashable:
        if found := self.find(known, ending):
            label, self.at = found
            return label
        typed = self.peek(_QUOTED)[1:-1] or self.peek(r"[^,|&()\]=!]*").strip()
        choices = f"{lead} {listing(known, 30)}."
        if not typed:
            self.fail(f"Expected a {kind}{owner}. {choices}")
        by_fold = {fold(str(label)): label for label in known}
        nearest = difflib.get_close_matches(fold(typed), by_fold, n=1, cutoff=0.5)
        hint = f" Did you mean {by_fold[nearest[0]]!r}?" if nearest else ""
        self.fail(f"Unknown {kind} {typed!r}{owner}.{hint} {choices}")
