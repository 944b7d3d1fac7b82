"""The budget. Every step holds an allowance before it is scheduled, so none can overspend."""

from collections.abc import Mapping

from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.models import Spend

# A first allowance is this share of the limit, which lets the largest council run at once.
FIRST_SHARE = 1 / 16
WRAP_UP = "wrap-up"
_NOTHING = Spend()


class Budget:
    """Divides a limit among steps: a run's own limit, or the allowance of a child workflow."""

    def __init__(self, limit: Spend, paid: Mapping[str, Spend], spent: Spend | None = None) -> None:
        """`paid` is each step's cost so far. `spent` is a total that the parent has counted."""
        self.limit = limit
        self.spent = _larger(sum(paid.values(), _NOTHING), spent or _NOTHING)
        self.paid = dict(paid)
        self._held: dict[str, Spend] = {}
        self._committed = self.spent

    @property
    def idle(self) -> bool:
        """Says if no step holds an allowance, so no money will come free."""
        return not self._held

    def available_for(self, place: str) -> Spend:
        """Returns the largest allowance that a step could have now."""
        return self.limit - self._committed + self.paid.get(place, _NOTHING)

    def hold(self, place: str, share: float, needs: Spend | None) -> Spend:
        """Sets an allowance aside: a fair share, or what the step needs, as far as it is free."""
        free, paid = self.available_for(place), self.paid.get(place, _NOTHING)
        fair, least = self.limit.times(share), needs or paid
        # Doubling keeps a step of many calls from coming back for each one. It takes only a share
        # of what is spare, or seats that lost a call to a kill would crowd each other out.
        spare = _smaller(paid, (free - least).times(share)) if needs else _NOTHING
        allowance = _larger(paid, _smaller(free, _larger(fair, least + _larger(spare, _NOTHING))))
        self._held[place] = allowance
        self._committed += allowance - paid
        return allowance

    def release(self, place: str, spent: Spend | None) -> None:
        """Releases a step's allowance. `spent` is all that it has paid, where that is known."""
        before = self.paid.get(place, _NOTHING)
        paid = self.paid[place] = spent if spent and spent.covers(before) else before
        self._committed += paid - self._held.pop(place, before)
        self.spent += paid - before

    def limit_for(self, place: str, needs: Spend) -> Spend:
        """Returns the lowest limit under which the step could have what it needs."""
        return self.limit - self.available_for(place) + needs

    def suggestion(self, place: str, needs: Spend) -> Spend:
        """Returns a limit to offer a person, in which the part that ran out is at least doubled."""
        free, limit = self.available_for(place), self.limit
        usd, tokens = limit.usd, limit.unpriced_tokens
        if needs.usd > free.usd:
            usd = round(max(2 * usd, usd + needs.usd - free.usd + 0.005), 2)
        if needs.unpriced_tokens > free.unpriced_tokens:
            tokens += max(tokens, needs.unpriced_tokens - free.unpriced_tokens)
        return Spend(usd=usd, unpriced_tokens=tokens)

    def gate(self, number: int, suggestion: Spend, *, can_wrap_up: bool) -> Gate:
        """Returns the gate that asks a person to raise the limit."""
        if suggestion.usd > self.limit.usd:
            old, new = str(Spend(usd=self.limit.usd)), str(Spend(usd=suggestion.usd))
        else:
            old, new = (f"{each.unpriced_tokens:,} tokens" for each in (self.limit, suggestion))
        options = [
            Option(id="raise", label=f"Raise the limit to {new} and go on", takes="limit"),
            Option(id=WRAP_UP, label="Spend no more: write the best brief so far"),
            Option(id="stop", label="Spend no more: stop, keeping what was paid for"),
        ]
        return Gate(
            id=f"budget-{number}",
            kind="budget",
            question=f"The next call could pass the limit of {old} ({self.spent} is spent)."
            f" Raise it to {new}? Spending cannot be undone.",
            options=[option for option in options if can_wrap_up or option.id != WRAP_UP],
            cheapest=WRAP_UP if can_wrap_up else "stop",
            yes_no=("raise", "stop"),
            reversible=False,
            suggested_usd=suggestion.usd,
        )


def _smaller(a: Spend, b: Spend) -> Spend:
    return Spend(usd=min(a.usd, b.usd), unpriced_tokens=min(a.unpriced_tokens, b.unpriced_tokens))


def _larger(a: Spend, b: Spend) -> Spend:
    return Spend(usd=max(a.usd, b.usd), unpriced_tokens=max(a.unpriced_tokens, b.unpriced_tokens))
