"""The numbers of a Lite case. Some fields only repeat a tensor's dim, so they follow it when it changes."""

from collections.abc import Iterator

from nnconform.core.case import Json, Place
from nnconform.domains.numbers import CaseNumbers
from nnconform.strategies.numbers import Change, Number


def _repeated_dims(case: Json) -> dict[str, int]:
    """The right value of each such field that the case has."""
    params, shapes = case.get("params", {}), [each["shape"] or [0] for each in case["inputs"]]
    dims = {}
    if case["op"] in ("lite.Conv2DFusion", "lite.AdderFusion") and len(shapes) > 1:
        dims = {"in_channel": shapes[0][-1], "out_channel": shapes[1][0]}
    elif case["op"] == "lite.Conv2dTransposeFusion" and len(shapes) > 1:
        dims = {"in_channel": shapes[0][-1], "out_channel": shapes[1][-1] * params.get("group", 1)}
    elif case["op"] == "lite.LSTM" and len(shapes) in (4, 6, 7):
        state, cell = shapes[1:3] if len(shapes) == 4 else shapes[4:6]
        dims = {"input_size": shapes[0][-1], "hidden_size": cell[-1], "proj_size": state[-1]}
    return {name: dim for name, dim in dims.items() if params.get(name)}


class LiteNumbers(CaseNumbers):
    def of(self, case: Json) -> dict[Place, Number]:
        repeated = _repeated_dims(case)
        numbers = super().of(case)
        return {place: each for place, each in numbers.items() if self.parameter_at(place) not in repeated}

    def changed(self, case: Json, change: Change) -> Json:
        case = super().changed(case, change)
        repeated = _repeated_dims(case)
        return case | {"params": case["params"] | repeated} if repeated else case

    def without_extras(self, case: Json) -> Iterator[Json]:
        yield from super().without_extras(case)
        if "dynamic" in case:
            yield {name: value for name, value in case.items() if name != "dynamic"}
