"""The public face of a set of marginal tables."""

import copy
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Self

import networkx as nx

from .._run.checks import check_choice, check_confidence, check_flag
from .._run.partitions import Partitions, is_lazy
from .._run.types import TableLike
from .agreement import Slack, check_agreement
from .confidence_limits import check_counts, interval_tables
from .domain import Domain, Spellings
from .errors import Advice
from .facts.entropy import max_entropy
from .facts.estimate import Estimate
from .facts.knowledge import Knowledge
from .facts.notation import as_facts, query_as_events, query_as_question
from .facts.quantities import Fact, Quantity
from .inputs.alignment import align, borrowed_orders, declared_states, find_domain
from .inputs.counting import count_tables
from .inputs.graphs import graph_tables
from .inputs.named_table import NamedTable
from .inputs.pandas_tables import Declared
from .inputs.rounding import with_rounding
from .inputs.user_tables import read_tables
from .results import Interval, LazyInterval
from .rows import Request, bound_block
from .solvers.solver import METHODS, Solver
from .sources import Source
from .witness import Witness


class Marginals:
    """Marginal tables, and the bounds on probabilities that they imply with no model assumed.

    This is partial identification: the bounds generalise Fréchet's.

    Parameters
    ----------
    tables : dict or list
        Maps a tuple of variables to their table: an array with an axis for each, a ``Bounds`` of two
        arrays, a pandas crosstab or series, or a frame with a column for each variable and one of
        numbers. An array sums to 1; the others may hold counts, and their totals are set aside. A
        list may hold (variables, table) pairs, or crosstabs with named axes.
    states : dict, optional
        The names of a variable's states, in the order of an array's axis. By default they are the
        labels of the crosstabs, or 0, 1, 2, … A state that is named here is never taken for a total.
        A variable may be in no table, for facts to speak of; `tables` may then be empty.
    target : hashable, optional
        The label: the default for `conditional_bounds`, and left out of `graph`.
    rounded : bool or int, default=False
        Widen each cell to the values that round to it, at this many decimals. True takes, for each
        table, the fewest decimals or significant digits that spell all its cells.

    Attributes
    ----------
    variables : tuple
    states : dict
        Each variable's states.
    target : hashable or None
    confidence : float or None
    facts : tuple
        What `assuming` has added. Each prints as it is written in text.

    Raises
    ------
    ContradictionError
        If two tables disagree. A contradiction that takes a whole cycle to see is raised by a query.

    Examples
    --------
    >>> import probkern as pk
    >>> m = pk.Marginals(
    ...     {("cough", "flu"): [[0.72, 0.02], [0.08, 0.18]], ("fever", "flu"): [[0.78, 0.04], [0.02, 0.16]]},
    ...     states={"cough": ["no", "yes"], "fever": ["no", "yes"], "flu": ["no", "yes"]},
    ... )
    >>> m.bounds({"flu": "yes"}, given={"cough": "yes", "fever": "yes"})
    [0.875, 1] (closed form)
    """

    _notes: Sequence[tuple[object, ...]] = ()  # of each file; a model file does not keep them

    def __init__(
        self,
        tables: Mapping | Iterable,
        *,
        states: Mapping | None = None,
        target: Hashable | None = None,
        rounded: bool | int = False,
    ) -> None:
        declared = Declared(rounded=rounded is not False, states=declared_states(states))
        self._set_up(read_tables(tables, declared), declared.states, target, rounded=rounded)

    def _set_up(
        self,
        given: list[NamedTable],
        states: Mapping,
        target: Hashable | None,
        *,
        rounded: bool | int = False,
        confidence: float | None = None,
        same_rows: bool = False,
        order: Iterable = (),
    ) -> None:
        """What every constructor ends with. The variables of `order` come first."""
        if not given and not states:
            raise ValueError(
                "tables is empty: give at least one table, or `states` for facts alone."
            )
        confidence = None if confidence is None else check_confidence(confidence)
        domain = find_domain(given, states, order)
        if target is not None:
            domain.variable(target)
        tables = [align(table, domain) for table in with_rounding(given, rounded)]
        doubts = borrowed_orders(given, states, domain)
        for doubt in doubts:
            warnings.warn(str(doubt), stacklevel=3)
        separate = confidence is not None and not same_rows
        if confidence is not None:
            check_counts(tables, domain, same_rows)
        if separate:
            check_agreement(interval_tables(tables, 1e-6), domain, [Advice.POPULATIONS, *doubts])
            slack = Slack()
        else:
            advice = [Advice.ROUNDING if rounded is False else Advice.NOT_ROUNDING]
            if any(table.counts for table in given):
                advice.append(Advice.SAMPLES)
            slack = check_agreement(tables, domain, [*advice, *doubts])
        self._solver = Solver(tables, domain, slack, confidence, separate)
        self.facts: tuple[Fact, ...] = ()
        self._chosen_tree = False
        self.variables = domain.names
        self.target = target
        self.confidence = confidence
        sources = [table.source for table in given if table.source is not None]
        self._files = [(s.name, s.states, s.unit, s.total) for s in sources]
        if sources:
            self._notes = [source.notes for source in sources]
        self.states = dict(zip(domain.names, domain.states, strict=True))

    @classmethod
    def from_graph(
        cls,
        graph: nx.Graph,
        *,
        target: Hashable | None = "y",
        attribute: str = "table",
        states: Mapping | None = None,
        rounded: bool | int = False,
    ) -> Self:
        """Take a table μ(x_u, x_v, y) from each edge (u, v) of a networkx graph.

        An undirected graph may list an edge the other way round from how it was added. Its array is
        then read in the way that agrees with its neighbours; if both do, in the order of
        ``graph.edges``. A ``DiGraph``, or crosstabs with named axes, leave no doubt.

        Parameters
        ----------
        graph : networkx graph
            Nodes are features. A node may carry a table μ(x_v, y), and must if it has no edge.
        target : hashable or None, default="y"
            The variable of each table's last axis. With None, tables have no such axis.
        attribute : str, default="table"
            The attribute that holds the tables.
        states, rounded
            As for `Marginals`.

        Returns
        -------
        Marginals

        Examples
        --------
        >>> import networkx as nx, numpy as np, probkern as pk
        >>> G = nx.Graph()
        >>> G.add_edge("a", "b", table=np.full((2, 2, 2), 1 / 8))
        >>> pk.Marginals.from_graph(G, target="y").variables
        ('a', 'b', 'y')
        """
        self = cls.__new__(cls)
        declared = Declared(rounded=rounded is not False, states=declared_states(states))
        tables = graph_tables(graph, target, attribute, rounded, declared)
        self._set_up(tables, declared.states, target, rounded=rounded, order=graph)
        return self

    @classmethod
    def from_counts(
        cls,
        tables: Mapping | Iterable,
        *,
        confidence: float | None = None,
        same_rows: bool = False,
        states: Mapping | None = None,
        target: Hashable | None = None,
    ) -> Self:
        """Take tables of counts.

        Parameters
        ----------
        tables : dict or list
            As for `Marginals`, with counts in the cells.
        confidence : float, optional
            Each interval then holds for the population with at least this probability, provided
            that every table counts independent, random draws from that one population. By default
            the counts are taken as the whole population.
        same_rows : bool, default=False
            True if all tables count the same rows, which gives narrower intervals. False if each
            has its own, independent sample.
        states, target
            As for `Marginals`.

        Returns
        -------
        Marginals

        Examples
        --------
        >>> import probkern as pk
        >>> surveys = {("a", "y"): [[720, 20], [80, 180]], ("b", "y"): [[1540, 85], [45, 330]]}
        >>> m = pk.Marginals.from_counts(surveys, confidence=0.95)
        >>> m.bounds({"y": 1}, given={"a": 1, "b": 1})
        [0.7..., 1] (closed form, 95% confidence)
        """
        self = cls.__new__(cls)
        if isinstance(same_rows, str):
            check_flag(same_rows, "same_rows")
        declared = Declared(counts=True, states=declared_states(states))
        counts = [replace(table, counts=True) for table in read_tables(tables, declared)]
        self._set_up(counts, declared.states, target, confidence=confidence, same_rows=same_rows)
        return self

    @classmethod
    def from_data(
        cls,
        frame: TableLike,
        tables: Iterable | None = None,
        *,
        graph: nx.Graph | None = None,
        target: Hashable | None = None,
        confidence: float | None = None,
        states: Mapping | None = None,
    ) -> Self:
        """Count tables from rows of categorical data.

        With neither `tables` nor `graph`, it chooses the Chow–Liu tree over all columns, given the
        target if there is one.

        Parameters
        ----------
        frame : pandas, polars or Dask frame, dict of columns, or 2-D array
            No values may be missing. An array's columns are called 0, 1, 2, …
        tables : list of tuples, optional
            The variables of each table.
        graph : networkx graph, optional
            Count a table for each edge, together with the target.
        target : hashable, optional
            The label. With `graph`, it defaults to the column that is no node, if just one is not.
        confidence : float, optional
            Each interval then holds for the population with at least this probability, provided
            that the rows are independent, random draws from it. That includes any choice of tree.
        states : dict, optional
            A variable's states, if it has some that the rows lack. By default, its sorted values.

        Returns
        -------
        Marginals

        Examples
        --------
        >>> import probkern as pk
        >>> data = {"a": [0, 0, 1, 1] * 50, "b": [0, 1, 1, 1] * 50, "y": ["n", "n", "y", "y"] * 50}
        >>> m = pk.Marginals.from_data(data, [("a", "y"), ("b", "y")], confidence=0.95)
        >>> m.bounds({"y": "y"}, given={"a": 1, "b": 1})
        [0.963783, 1] (closed form, 95% confidence)
        """
        self = cls.__new__(cls)
        counts, states, target = count_tables(frame, tables, graph, target, declared_states(states))
        self._set_up(counts, states, target, confidence=confidence, same_rows=True, order=states)
        self._chosen_tree = tables is None and graph is None
        return self

    @property
    def sources(self) -> tuple[Source, ...]:
        """A record of how `read_marginals` read each file. Empty for tables from elsewhere."""
        notes = self._notes or [()] * len(self._files)
        return tuple(Source(*file, own) for file, own in zip(self._files, notes, strict=True))

    @property
    def graph(self) -> nx.Graph:
        """A new networkx graph that joins the variables which share a table, `target` aside."""
        graph = nx.empty_graph([name for name in self.variables if name != self.target])
        for table in self._solver.tables:
            names = [self.variables[v] for v in table.over]
            graph.add_edges_from(combinations([name for name in names if name in graph], 2))
        return graph

    def spelling(self, variable: str, state: str | None = None) -> str:
        """Give the tables' own spelling of a name or a state that was typed in another case or spacing.

        Parameters
        ----------
        variable : str
        state : str, optional
            With it, the result is this state of `variable`; without it, the variable.

        Returns
        -------
        str
            Text that matches nothing comes back as it is.

        Examples
        --------
        >>> import probkern as pk
        >>> m = pk.Marginals({"Flu": [0.8, 0.2]}, states={"Flu": ["No", "Yes"]})
        >>> m.spelling("flu"), m.spelling("flu", " YES")
        ('Flu', 'Yes')
        """
        name = Spellings(self.variables).match(variable)
        if state is None:
            return name
        return Spellings(self.states.get(name, ())).match(state)

    def assuming(self, *facts: Fact | str | Iterable[Fact | str]) -> Self:
        """Give new marginals that also take these facts as certain.

        Parameters
        ----------
        *facts : comparison or str
            Comparisons of `P` and `E`, or text such as ``"P(y=1 | a=0) <= 0.4"``, or lists of them.

        Returns
        -------
        Marginals

        Raises
        ------
        ContradictionError
            If the facts contradict each other or the tables. It names a smallest such set.

        Examples
        --------
        >>> import probkern as pk
        >>> m = pk.Marginals({("a",): [0.5, 0.5], ("y",): [0.8, 0.2]})
        >>> treated, untreated = (pk.P({"y": 1}, given={"a": a}) for a in (1, 0))
        >>> m.assuming(treated >= untreated).bounds(treated)
        [0.2, 0.4] (linear program)
        """
        new = copy.copy(self)
        if added := as_facts(facts, domain_of(self)):
            new.facts = (*self.facts, *added)
            knowledge_of(new).check()
        return new

    def max_entropy(self) -> Estimate:
        """Find the distribution of greatest entropy that agrees with the tables and facts.

        It is one guess among the distributions that `bounds` ranges over: an estimate, not a bound.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> import probkern as pk
        >>> m = pk.Marginals({("a", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})
        >>> round(m.max_entropy().probability({"y": 1}, given={"a": 1, "b": 1}), 4)
        0.9412
        """
        return max_entropy(knowledge_of(self))

    def bounds(
        self, query: Mapping | Quantity | str, given: Mapping | None = None, *, method: str = "auto"
    ) -> Interval:
        """Find the least and greatest p(query | given), or other quantity, that tables and facts allow.

        Parameters
        ----------
        query : dict, expression or str
            A state for each of some variables; a list stands for any one of its states. Or a
            question made of `P` and `E`, or as text: ``"P(y=1 | a=1) - P(y=1 | a=0)"``.
        given : dict, optional
            The evidence, for a `query` that is a dict. Without it, the probability is a joint one.
        method : {"auto", "lp", "best_tree"}, default="auto"
            "auto" takes the cheapest exact method, or "best_tree" if the tables are too densely
            linked for any. "lp" forces the linear program. "best_tree" is a quick outer bound, from
            the tree of tables that suits this query best.

        Returns
        -------
        Interval
            It unpacks as ``lower, upper``, and names its method and its deciding cells.

        Raises
        ------
        ImpossibleEvidenceError
            If the tables leave `given` no probability.
        RuntimeError
            If the solver fails.

        Examples
        --------
        >>> import probkern as pk
        >>> pk.Marginals({("a",): [0.3, 0.7], ("b",): [0.1, 0.4, 0.5]}).bounds({"a": 1, "b": [1, 2]})
        [0.6, 0.7] (closed form)
        """
        check_choice(method, "method", METHODS)
        knowledge, domain = knowledge_of(self), domain_of(self)
        if isinstance(query, Quantity | Fact | str):
            return knowledge.bounds(query_as_question(query, given, domain), method)
        return knowledge.probability_bounds(*query_as_events(query, given, domain), method)

    def conditional_bounds(
        self,
        rows: TableLike,
        target: Hashable | None = None,
        *,
        columns: Sequence[Hashable] | None = None,
        method: str = "auto",
    ) -> Interval:
        """Bound p(y | x) for many rows x and every state y of the target.

        Rows go through compiled code if the tables are exact, all have the target and form no
        cycle, or if they are pairs with the target under "best_tree". Other rows are solved one at
        a time.

        Parameters
        ----------
        rows : frame, dict of columns, list of dicts, or 2-D array
            A missing value (None or NaN) leaves that variable out of that row's evidence.
        target : hashable, optional
            By default, the `target` of the tables.
        columns : sequence, optional
            The variables to use, and the order of an array's columns. By default `variables`, in
            that order, without the target.
        method : {"auto", "lp", "best_tree"}, default="auto"
            As for `bounds`. With all pairs at hand, "best_tree" picks a tree for each row.

        Returns
        -------
        Interval
            Two arrays of shape (n_rows, n_states), with columns in the order of ``states[target]``.
            An impossible row gets NaN, with a warning. A Dask frame or array gives lazy arrays.

        Examples
        --------
        >>> import probkern as pk
        >>> m = pk.Marginals({("a", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})
        >>> m.conditional_bounds([[1, 1], [0, None]], target="y").lower
        array([[0.  , 0.75],
               [0.8 , 0.2 ]])
        """
        return self._bound_rows(rows, target, columns, method, joint=False)

    def joint_bounds(
        self,
        rows: TableLike,
        target: Hashable | None = None,
        *,
        columns: Sequence[Hashable] | None = None,
        method: str = "auto",
    ) -> Interval:
        """Bound p(x, y) for many rows x and every state y of the target.

        Parameters
        ----------
        rows, target, columns, method
            As for `conditional_bounds`.

        Returns
        -------
        Interval
            Two arrays of shape (n_rows, n_states).

        Examples
        --------
        >>> import probkern as pk
        >>> m = pk.Marginals({("a", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})
        >>> m.joint_bounds([[1, 1]], target="y").upper
        array([[0.1, 0.4]])
        """
        return self._bound_rows(rows, target, columns, method, joint=True)

    def witness(
        self, query: Mapping | Quantity | str, given: Mapping | None = None, *, end: str = "lower"
    ) -> Witness:
        """Find a joint distribution that agrees with every table and fact, and attains a bound.

        Parameters
        ----------
        query, given
            As for `bounds`.
        end : {"lower", "upper"}, default="lower"

        Returns
        -------
        Witness

        Examples
        --------
        >>> import probkern as pk
        >>> m = pk.Marginals({("a", "y"): [[0.4, 0.1], [0.1, 0.4]], ("b", "y"): [[0.4, 0.1], [0.1, 0.4]]})
        >>> w = m.witness({"y": 1}, given={"a": 1, "b": 1}, end="lower")
        >>> round(w.probability({"y": 1}, given={"a": 1, "b": 1}), 6)
        0.75
        """
        check_choice(end, "end", ("lower", "upper"))
        if self.confidence is not None:
            raise ValueError(
                "An interval with a confidence allows for sampling error, so no distribution that "
                "matches the counts attains it. For a witness, leave confidence out."
            )
        question = query_as_question(query, given, domain_of(self))
        return knowledge_of(self).witness(question, upper=end == "upper")

    def __repr__(self) -> str:
        known = f"{len(self._solver.tables):,} tables"
        if self.facts:
            known += f" and {len(self.facts):,} facts"
        return f"<Marginals: {known} over {len(self.variables):,} variables>"

    def _bound_rows(
        self,
        rows: TableLike,
        target: Hashable | None,
        columns: Sequence | None,
        method: str,
        joint: bool,
    ) -> Interval:
        check_choice(method, "method", METHODS)
        if target is None:
            target = self.target
        if target is None:
            raise ValueError("Name the variable to bound with `target`.")
        label = domain_of(self).variable(target)
        request = Request(knowledge_of(self), label, columns, joint, method)
        if not is_lazy(rows):
            return bound_block(request, rows)
        blocks = Partitions.of(rows).map(bound_block, request)
        return LazyInterval(blocks, domain_of(self).sizes[label], self.confidence)


def domain_of(marginals: Marginals) -> Domain:
    return marginals._solver.domain


def knowledge_of(marginals: Marginals) -> Knowledge:
    """Its tables and facts, as the solvers take them."""
    return Knowledge(marginals._solver, marginals.facts, marginals._chosen_tree)
