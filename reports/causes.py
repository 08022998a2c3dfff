"""Findings as things to fix: each id once, and together those that one change would mend."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from nnconform.core.results import REACHES, Finding
from nnconform.core.standing import Standing
from nnconform.core.tiers import Tier, tier_of
from nnconform.domains import domain_of
from nnconform.reports.ranking import by_harm

STANDINGS = (Standing.NEW, Standing.KNOWN, Standing.UNADOPTED)
"""Those that reports count, the most urgent first."""


def counted_as(finding: Finding) -> Standing:
    return Standing.KNOWN if finding.standing is Standing.SYMPTOM else finding.standing


def _urgency(finding: Finding) -> int:
    return STANDINGS.index(counted_as(finding))


class Group(NamedTuple):
    """The findings that share an id, one for each oracle that has it."""

    findings: list[Finding]
    """New ones first."""
    tier: Tier

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def standing(self) -> Standing:
        """An id that is new on any build is new."""
        return counted_as(self.first)

    @property
    def reach(self) -> str:
        return min((each.reach for each in self.findings if each.reach), key=REACHES.index, default="")

    @property
    def variants(self) -> list[list[Finding]]:
        """The findings, with those together that a reader could not tell apart."""
        alike: list[list[Finding]] = []
        for each in self.findings:
            if same := next((some for some in alike if _shown(some[0]) == _shown(each)), None):
                same.append(each)
            else:
                alike.append([each])
        return alike


def _shown(each: Finding) -> tuple[object, ...]:
    answers = (each.case, each.observed, each.typical, each.earlier_cases)
    verdict = (each.verdict, each.was_right, each.partly_fixed)
    return (answers, verdict, each.location, each.remarks(), each.poisoned, each.repeatable)


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """Most harmful first."""
    by_id: dict[str, list[Finding]] = {}
    for finding in by_harm(findings):
        by_id.setdefault(finding.id, []).append(finding)
    return [Group(sorted(same, key=_urgency), tier_of(same[0])) for same in by_id.values()]


class Cause(NamedTuple):
    groups: list[Group]
    """New ones first, and then by harm."""
    tier: Tier
    """That of its most harmful finding."""
    title: str
    """What its findings have in common. Empty if it has one id."""

    @property
    def first(self) -> Finding:
        return self.groups[0].first

    @property
    def standing(self) -> Standing:
        return self.groups[0].standing

    @property
    def findings(self) -> list[Finding]:
        return [finding for group in self.groups for finding in group.findings]

    @property
    def domains(self) -> set[str]:
        return {domain_of(group.first.op).name for group in self.groups}


class _Tie(NamedTuple):
    key: Hashable
    title: str


def _ties(group: Group) -> Iterator[_Tie]:
    """What proves that findings belong together, the most telling first."""
    for each in group.findings:
        if each.cause:
            yield _Tie(("title", each.cause), each.cause)
    for each in group.findings:
        if (place := each.location) and place.file and place.line and not place.whole_function:
            name = PurePosixPath(place.file).name
            yield _Tie(("line", each.oracle, place.file, place.line), f"{name}:{place.line}")
    for name in {group.first.id, *(each.symptom_of for each in group.findings if each.symptom_of)}:
        yield _Tie(("id", name), f"{name} and its symptoms")


def _shared_rule(group: Group) -> _Tie | None:
    """A wrong answer to ordinary input lies in the operator's own formula, whatever the rule."""
    finding, domain = group.first, domain_of(group.first.op)
    if group.tier is Tier.ORDINARY or not any(finding.rule in each for each in domain.shared_rules.values()):
        return None
    title = f"{domain.prefix}*/{finding.rule}/{finding.kind}"
    return _Tie(("rule", title), title)


def causes(findings: Iterable[Finding]) -> list[Cause]:
    """Most harmful first. Those of unadopted findings stay apart, and come last."""
    groups = grouped(findings)
    adopted = [group for group in groups if group.standing is not Standing.UNADOPTED]
    unadopted = [group for group in groups if group.standing is Standing.UNADOPTED]
    return _gather(adopted) + _gather(unadopted)


def _gather(groups: list[Group]) -> list[Cause]:
    ties = [list(_ties(group)) for group in groups]
    uses = Counter(key for own in ties for key in {tie.key for tie in own})
    ties = [[tie for tie in own if uses[tie.key] > 1] for own in ties]
    # A shared rule only gathers what nothing else ties, or it would chain unrelated lines into one cause.
    for own, group in zip(ties, groups, strict=True):
        if not own and not group.first.cause and (tie := _shared_rule(group)):
            own.append(tie)

    leaders = list(range(len(groups)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            number = leaders[number]
        return number

    holders: dict[Hashable, int] = {}
    for number, own in enumerate(ties):
        for tie in own:
            first, second = sorted([leader(number), leader(holders.setdefault(tie.key, number))])
            leaders[second] = first
    members: dict[int, list[Group]] = {}
    for number, group in enumerate(groups):
        members.setdefault(leader(number), []).append(group)
    return [_cause(some, ties[number]) for number, some in members.items()]


def _cause(groups: list[Group], ties: list[_Tie]) -> Cause:
    named = (each.cause for group in groups for each in group.findings if each.cause)
    title = next(named, ties[0].title) if groups[1:] else ""
    return Cause(sorted(groups, key=lambda group: _urgency(group.first)), groups[0].tier, title)


def count_ids(findings: Iterable[Finding]) -> int:
    """Reports count a finding once, however many builds have it."""
    return len({finding.id for finding in findings})


def headline(found: list[Cause]) -> list[Cause]:
    """The order to read them in: new before known, and within a tier, one of each operator in turn."""
    turns: Counter[object] = Counter()

    def rank(cause: Cause) -> tuple[int, int, int]:
        urgency, tier = _urgency(cause.first), list(Tier).index(cause.groups[0].tier)
        turns[urgency, tier, cause.first.op] += 1
        return urgency, tier, turns[urgency, tier, cause.first.op]

    return sorted(found, key=rank)


class Count(NamedTuple):
    total: int
    new: int


def tally(found: list[Cause], tier: Tier | None = None, domain: str = "") -> Count:
    """Of one tier and domain, or of all. A cause that spans two domains counts in each."""
    some = [each for each in found if tier in (None, each.tier) and (not domain or domain in each.domains)]
    return Count(len(some), sum(each.standing is Standing.NEW for each in some))
