"""Choices made later: which branch is taken given what is known then, and that rule in words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from autodecision.analysis.decision_model.operations import Array
from autodecision.schemas.amounts import SHARE, amount, tidy
from autodecision.schemas.decision_model import DecisionModel

_FEWEST_IN_A_GROUP = 25
_MOST_STRETCHES = 6
_MOST_CASES = 8


@dataclass(frozen=True)
class Decision:
    """A later choice, as slots of a program."""

    slot: int
    """Holds the index of the branch that is taken."""
    known: dict[str, int]
    follows: tuple[int, ...]
    """Parts of the branches' formulas that follow from what is known."""
    branches: dict[str, int]
    later: "dict[str, Decision]"
    """The branches that are choices themselves."""
    sign: int

    @property
    def arguments(self) -> tuple[int, ...]:
        return (*self.known.values(), *self.follows, *self.branches.values())

    def take(self, given: Sequence[Array], weights: Array | None, *, exact: bool) -> Array:
        """Returns the branch with the best expected value given what is known, for each draw."""
        rows = np.stack(np.broadcast_arrays(*given, [0.0] if weights is None else weights))
        if np.isnan(rows).any():
            return np.full(rows.shape[1], np.nan)
        count = len(self.known)
        known, follows = rows[:count], rows[count : count + len(self.follows)]
        scores = rows[-1 - len(self.branches) : -1] * self.sign
        weights = np.full(rows.shape[1], 1 / rows.shape[1]) if weights is None else rows[-1]
        gains = scores - scores[0]
        groups, smooth = _groups(known, exact=exact)
        if len(smooth):
            expected = np.empty_like(gains)
            for group in range(groups.max() + 1):
                at = groups == group if groups.any() else slice(None)
                expected[:, at] = _regress(gains[:, at], smooth[:, at], follows[:, at], weights[at])
            taken = expected.argmax(axis=0)
        else:
            taken = np.argmax([np.bincount(groups, each * weights) for each in gains], 0)[groups]
        blind = (gains * weights).sum(axis=1)
        gain = (np.take_along_axis(gains, taken[None], 0) * weights).sum() - blind.max()
        if gain <= 1e-12 * np.abs(blind).max():
            taken[:] = blind.argmax()
        return np.asarray(taken, dtype=np.float64)


def _rounded(values: Array) -> Array:
    """Makes 0.1 + 0.2 and 0.3 the same observation."""
    mantissas, exponents = np.frexp(values)
    return np.asarray(np.ldexp(mantissas.round(11), exponents))


def _groups(known: Array, *, exact: bool) -> tuple[Array, Array]:
    """Groups draws by the known values that are discrete. Returns the groups and the other rows."""
    size = known.shape[1]
    groups, smooth = np.zeros(size, dtype=np.intp), []
    for index, row in enumerate(known):
        values, which = np.unique(_rounded(row), return_inverse=True)
        cases, finer = values, which
        if groups.any():
            cases, finer = np.unique(groups * len(values) + which, return_inverse=True)
        # With a group for every few draws, the choice would in effect see their outcomes.
        if exact or len(cases) <= max(1, size // _FEWEST_IN_A_GROUP):
            groups = finer
        else:
            smooth.append(index)
    return groups, known[smooth]


def _regress(gains: Array, known: Array, follows: Array, weights: Array) -> Array:
    """Fits each row by a broken line in each known value, and their products in pairs."""
    size = len(weights)
    if not weights.any():
        return np.zeros_like(gains)
    pieces = max(1, round(size ** (1 / 3) / (1 + len(known))))
    known = known - known.mean(axis=1, keepdims=True)
    terms = [np.ones(size), *known, *(follows - follows.mean(axis=1, keepdims=True))]
    for row in known:
        knots = np.sort(row)[np.arange(1, pieces) * size // pieces]
        terms += [*np.maximum(row - knots[:, None], 0)]
    terms += [a * b for a, b in combinations(known[:6], 2)]
    design = np.array(terms[: max(1, size // 10)])
    design /= np.maximum(np.abs(design).max(axis=1, keepdims=True), 1e-300)
    weighted = design * weights
    # `@` would start BLAS's threads, which take many times longer on a busy machine.
    normal, moments = (np.einsum("in,jn->ij", weighted, each) for each in (design, gains))
    return np.asarray(np.einsum("ij,in->jn", np.linalg.lstsq(normal, moments, 1e-13)[0], design))


def rule(
    model: DecisionModel, decision: Decision, values: Mapping[int, Array], weights: Array
) -> str:
    """Says in words which branch is taken when. Draws that weigh nothing never reach the choice."""
    reached = weights > 0
    everywhere = np.broadcast_to(values[decision.slot], weights.shape)
    taken, labels = everywhere[reached].astype(int), list(decision.branches)
    used = np.unique(taken).tolist()
    for index in used:
        if later := decision.later.get(labels[index]):
            labels[index] += (
                f" (then {rule(model, later, values, weights * (everywhere == index))})"
            )
    if len(used) == 1:
        return f"{labels[used[0]]} whatever is learned"
    rows = {
        name: _rounded(np.broadcast_to(values[slot], weights.shape)[reached])
        for name, slot in decision.known.items()
    }
    rows = {name: row for name, row in rows.items() if row.min() < row.max()}
    for name, row in rows.items():
        if conditions := _by_stretches(model, name, row, taken):
            break
    else:
        conditions = _by_cases(model, rows, taken)
    if not conditions:
        shares = np.bincount(taken, weights[reached]) / weights.sum()
        how_often = [f"{labels[i]} in {amount(shares[i], SHARE, 0.01)} of cases" for i in used]
        subjects = " and ".join(_subject(model, name) for name in rows)
        return f"{', '.join(how_often)}, depending on {subjects}"
    *first, last = used
    told = [f"{labels[index]} if {' or '.join(conditions[index])}" for index in first]
    return f"{', '.join(told)}, otherwise {labels[last]}"


def _subject(model: DecisionModel, name: str) -> str:
    about = model.inputs[name].about if name in model.inputs else model.descriptions.get(name)
    return f"“{about}”" if about else f"the {name.replace('_', ' ')}"


def _unit(model: DecisionModel, name: str) -> str:
    return model.inputs[name].unit if name in model.inputs else ""


def _is(model: DecisionModel, name: str, value: float) -> str:
    if name in model.inputs and model.inputs[name].bernoulli is not None:
        return f"{_subject(model, name)} is {'true' if value else 'false'}"
    return f"{_subject(model, name)} is {amount(tidy(value, 10), _unit(model, name))}"


def _by_stretches(
    model: DecisionModel, name: str, row: Array, taken: Array
) -> dict[int, list[str]]:
    """Returns each branch's conditions, if a few thresholds on this one value tell them apart."""
    order = row.argsort()
    row, taken = row[order], taken[order]
    changes = np.flatnonzero(taken[1:] != taken[:-1]) + 1
    if len(changes) >= _MOST_STRETCHES or (row[changes] == row[changes - 1]).any():
        return {}
    is_discrete = len(np.unique(row)) <= max(_MOST_CASES, len(row) // _FEWEST_IN_A_GROUP)
    error = (row[len(row) * 9 // 10] - row[len(row) // 10]) / 15 or float(np.ptp(row)) / 100
    subject, unit = _subject(model, name), _unit(model, name)
    conditions: dict[int, list[str]] = {}
    for start, end in pairwise([0, *changes.tolist(), len(row)]):
        if is_discrete:
            low, high = (amount(tidy(row[at], 10), unit) for at in (start, end - 1))
            words = ("at most", "at least")
        else:
            edges = (row[max(at - 1, 0) : at + 1].mean() for at in (start, end))
            low, high = (amount(float(edge), unit, error) for edge in edges)
            words = ("under", "over")
        if math.isclose(row[start], row[end - 1]) and is_discrete:
            told = _is(model, name, row[start])
        elif start == 0 or end == len(row):
            told = f"{subject} is {words[start > 0]} {low if start else high}"
        else:
            told = f"{subject} is between {low} and {high}"
        conditions.setdefault(int(taken[start]), []).append(told)
    return conditions


def _by_cases(
    model: DecisionModel, rows: Mapping[str, Array], taken: Array
) -> dict[int, list[str]]:
    """Returns each branch's conditions, if what is known has only a few combinations."""
    if any(len(np.unique(row)) > _MOST_CASES for row in rows.values()):
        return {}
    cases, first = np.unique(np.array([*rows.values()]), axis=1, return_index=True)
    conditions: dict[int, list[str]] = {}
    for case, at in zip(cases.T, first, strict=True):
        told = [_is(model, name, value) for name, value in zip(rows, case, strict=True)]
        conditions.setdefault(int(taken[at]), []).append(" and ".join(told))
    return conditions if len(first) <= _MOST_CASES else {}
