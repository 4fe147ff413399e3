"""How long after its time a value becomes known."""

from dataclasses import dataclass, field
from functools import cached_property

from hitherto.time.spans import Span


@dataclass(frozen=True)
class Delay:
    """A value at `s` is known at `t` once `s <= t - span` for every span.

    There may be several, since neither of "1d" and "24h" is always the longer.
    """

    spans: frozenset[Span] = frozenset()
    # The target: unknown to its own row and to rows tied with it, even with no span.
    strict: bool = False
    # The delayed columns, for error messages.
    causes: frozenset[str] = field(default=frozenset(), compare=False)
    # Never at hand when predicting, however old.
    never: bool = False
    # The source whose rows are delayed so, where a step reads one.
    source: str | None = None
    # Said in place of the usual reason.
    why: str = field(default="", compare=False)
    # In a forecast: the spans count back from a row's origin, where it is asked for with one.
    origin: bool = False

    def __bool__(self) -> bool:
        return self.strict or self.origin or bool(self.spans)

    def __or__(self, other: "Delay") -> "Delay":
        """The delay of a value made from two others."""
        if not (self and other):
            return self or other
        spans = self.spans | other.spans
        longest = {a for a in spans if not any(a.is_always_shorter_than(b) for b in spans)}
        strict, causes = self.strict or other.strict, self.causes | other.causes
        if self.never or other.never:
            first = self if self.never else other
            return Delay(frozenset(longest), True, first.causes, True, why=first.why)
        why = "" if causes else self.why or other.why
        return Delay(
            frozenset(longest), strict, causes, why=why, origin=self.origin or other.origin
        )

    def __str__(self) -> str:
        return " and ".join(sorted(map(str, self.spans)))

    @cached_property
    def rows(self) -> int:
        return max((span.rows for span in self.spans), default=0)

    @cached_property
    def clock_spans(self) -> list[Span]:
        return [span for span in self.spans if span.is_clock]

    @property
    def hides_rows(self) -> bool:
        """Whether it is the rows themselves that are late, so that one cannot count them."""
        return self.source is not None or bool(self.clock_spans and not self.causes)

    @property
    def longest(self) -> Span:
        return max(self.spans, key=lambda span: (span.usual_nanos, span.rows), default=Span())

    @property
    def reason(self) -> str:
        """Why a value is not known yet, as the start of a sentence."""
        names = " and ".join(map(repr, sorted(self.causes)))
        if self.why:
            return self.why
        if self.never:
            return f"{names} is never at hand when predicting"
        if self.origin:
            what = names or f"the rows of {self.source!r}"
            return f"a forecast knows {what} only up to its origin"
        if self.source is not None:
            when = f"{self} later" if self.spans else "after their time"
            return f"the rows of {self.source!r} are known only {when}"
        if not self.spans:
            return f"{names} is the target, which a row cannot know of itself"
        return f"{names} {'is' if len(self.causes) == 1 else 'are'} known only {self} later"


NO_DELAY = Delay()
