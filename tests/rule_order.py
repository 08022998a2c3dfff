"""The order in which each spec asks its rules. The first that applies names a finding, so ids depend on it.

`python tests/rule_order.py` records today's order, after a rule is added or an id has been migrated.
"""

import json
from collections import defaultdict
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

from nnconform.domains import domain_of, operators
from nnconform.oracles.nnrt.operator import Checks
from nnconform.oracles.shape.call import Call
from nnconform.strategies.draw import RandomDraw

RECORD = Path(__file__).parent / "data" / "rule_order.json"
CASES = 120
# Rules compete only with those of their own group.
GROUPS = {
    "refusals": ("require", "refuse", "defer", "unspecified"),
    "regions": ("region",),
    "restrictions": ("may_refuse", "may_defer"),
}


def asked_before(op):
    """By group, the pairs of rules that the spec always asks in this order."""
    trace = defaultdict(list)

    def tracing(group, method):
        def traced(self, rule, *rest):
            trace[group].append(rule)
            return method(self, rule, *rest)

        return traced

    draw = RandomDraw(f"order/{op.name}")
    cases = [domain_of(op.name).draw_case(draw, op) for _ in range(CASES)]
    orders = set()
    with ExitStack() as patches:
        for group, names in GROUPS.items():
            for owner, name in ((owner, name) for owner in (Call, Checks) for name in names):
                if hasattr(owner, name):
                    patches.enter_context(patch.object(owner, name, tracing(group, getattr(owner, name))))
        for case in cases:
            trace.clear()
            op.expect(case)
            orders |= {(group, tuple(dict.fromkeys(rules))) for group, rules in trace.items()}
    pairs = defaultdict(set)
    for group, rules in orders:
        pairs[group].update(combinations(rules, 2))
    return {group: {(a, b) for a, b in each if (b, a) not in each} for group, each in pairs.items()}


def as_chains(pairs):
    """Few lists of rules, in each of which every two are a pair."""
    chains, left = [], set(pairs)
    while left:
        chain = list(min(left))
        for rule in sorted({rule for pair in pairs for rule in pair} - set(chain)):
            place = sum((other, rule) in pairs for other in chain)
            longer = [*chain[:place], rule, *chain[place:]]
            if pairs.issuperset(combinations(longer, 2)):
                chain = longer
        left -= set(combinations(chain, 2))
        chains.append(" ".join(chain))
    return chains


def swapped(op, recorded):
    now = asked_before(op)
    return [
        f"{b} is now asked before {a}"
        for group, chains in recorded.items()
        for chain in chains
        for a, b in combinations(chain.split(), 2)
        if (b, a) in now.get(group, ())
    ]


if __name__ == "__main__":
    record = {
        name: {group: as_chains(pairs) for group, pairs in sorted(asked_before(op).items()) if pairs}
        for name, op in operators().items()
    }
    lines = (f" {json.dumps(name)}: {json.dumps(groups)}" for name, groups in record.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
