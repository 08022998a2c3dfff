"""What the suite could report at the time when a baseline was written."""

from msgspec import Struct


class Scope(Struct):
    operators: list[str] | None = None
    """Those that had a spec. None stands for all of today's."""
    rules: dict[str, list[str]] = {}
    """The rules that an operator was tested on. One that is not listed has all of today's."""
    later_findings: list[str] = []
    """Ids on those rules that only later generators reach."""

    def has_operator(self, op: str) -> bool:
        return self.operators is None or op in self.operators

    def names(self, finding_id: str) -> bool:
        """Whether it lists the finding's rule, and does not merely take it for granted."""
        op, rule, *_ = finding_id.split("/")
        return rule in self.rules.get(op, ())

    def includes(self, finding_id: str) -> bool:
        op = finding_id.partition("/")[0]
        has_rule = op not in self.rules or self.names(finding_id)
        return self.has_operator(op) and has_rule and finding_id not in self.later_findings
