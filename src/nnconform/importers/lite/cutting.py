"""Chooses the nodes that are tried together, and finds the values at the edge of such a group."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from nnconform.importers.lite.subject import Cut, Recording, Seen
from nnconform.importers.values import Place

_QUANTISE, _DEQUANTISE = "QuantizeLinear", "DequantizeLinear"
_SURROUNDING_DEPTH = 3


class Cutter:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._order = {seen: turn for turn, seen in enumerate(recording.nodes)}
        shapes = recording.probe.shapes
        self._dynamic_inputs = {each.name for each, shape in shapes if list(each.dims or ()) != list(shape)}
        self._makers: dict[tuple[Place, str], Seen] = {}
        self._users: dict[tuple[Place, str], list[Seen]] = defaultdict(list)
        for seen in recording.nodes:
            self._makers |= {(seen.place[:-1], name): seen for name in seen.outputs}
            for name in seen.inputs:
                self._users[seen.place[:-1], name].append(seen)

    def in_order(self, nodes: Iterable[Seen]) -> list[Seen]:
        return sorted(set(nodes), key=self._order.__getitem__)

    def makers(self, seen: Seen) -> list[Seen]:
        keys = ((seen.place[:-1], name) for name in seen.inputs)
        return [self._makers[key] for key in keys if key in self._makers]

    def users(self, seen: Seen) -> list[Seen]:
        return [user for name in seen.outputs for user in self._users[seen.place[:-1], name]]

    def own_group(self, seen: Seen) -> set[Seen]:
        """The node with the quantisers around it, from which the converter makes one int8 operator."""
        if seen.op_type == "Cast" and any(value.data.dtype == "float16" for value in seen.outputs.values()):
            return {seen, *self.users(seen)[:1]}  # Alone, it would cancel against the Cast that ends a piece.
        if seen.op_type == _QUANTISE:
            return {seen, *(each for each in self.users(seen) if each.op_type == _DEQUANTISE)}
        if seen.op_type == _DEQUANTISE:
            return {seen, *(each for each in self.makers(seen) if each.op_type == _QUANTISE)}
        before = [each for each in self.makers(seen) if self._marks_an_operand(each)]
        if not before:
            return {seen}
        before += [each for node in before for each in self.makers(node) if each.op_type == _QUANTISE]
        after = [each for each in self.users(seen) if each.op_type == _QUANTISE]
        after += [each for node in after for each in self.users(node) if each.op_type == _DEQUANTISE]
        return {seen, *before, *after}

    def _marks_an_operand(self, seen: Seen) -> bool:
        """Whether it is a DequantizeLinear of a weight, of an input or of a QuantizeLinear's output."""
        makers = (each for each in self.makers(seen) if not each.is_constant)
        return seen.op_type == _DEQUANTISE and all(each.op_type == _QUANTISE for each in makers)

    def quantisers_of_others(self) -> set[Seen]:
        others = (seen for seen in self._order if seen.op_type not in (_QUANTISE, _DEQUANTISE))
        return {
            each
            for seen in others
            for each in self.own_group(seen)
            if each.op_type in (_QUANTISE, _DEQUANTISE)
        }

    def with_constants(self, nodes: Iterable[Seen], without: Collection[Seen]) -> set[Seen]:
        """The nodes, and those that make their constants: the converter tells these from weights."""
        found, waiting = set(), list(nodes)
        while waiting:
            if (seen := waiting.pop()) not in found:
                found.add(seen)
                waiting += [each for each in self.makers(seen) if each.is_constant and each not in without]
        return found

    def surroundings(self, seen: Seen, without: Collection[Seen], with_users: bool) -> set[Seen]:
        """A few nodes before it, and all that compute sizes for them."""
        group = self.own_group(seen)
        if with_users:
            users = (user for each in list(group) for user in self.users(each)[:1] if user not in without)
            group |= {each for user in users for each in self.own_group(user) if each not in without}
        waiting = [(each, 0) for each in self.in_order(group)]
        for node, depth in waiting:
            for maker in self.makers(node):
                makes_sizes = not any(value.sources for value in maker.outputs.values())
                splits_a_pair = maker.op_type in (_QUANTISE, _DEQUANTISE) or node.op_type == _QUANTISE
                is_near = depth < _SURROUNDING_DEPTH or makes_sizes or splits_a_pair
                if is_near and maker not in group and maker not in without:
                    group.add(maker)
                    waiting.append((maker, depth + 1))
        return group

    def cut(self, nodes: Iterable[Seen], *, dynamic: bool = True) -> Cut:
        """Its outputs are what none of its nodes use, and the model's own."""
        ordered = self.in_order(nodes)
        graph = ordered[0].place[:-1]
        made = {name: value for seen in ordered for name, value in seen.outputs.items()}
        needed = {name: value for seen in ordered for name, value in seen.inputs.items()}
        given = {name: value for name, value in needed.items() if name not in made}
        # The converter folds what is computed from sizes alone, if it knows the sizes.
        has_data = any(value.sources for value in given.values())
        inputs = {n: v for n, v in given.items() if v.sources or not (v.constant or has_data)}
        outputs = {}
        for seen in ordered:
            wanted = [
                name for name in seen.outputs if self._users[graph, name] or self._is_output(graph, name)
            ]
            for name in wanted or list(seen.outputs)[:1]:
                if self._is_output(graph, name) or (name not in needed and not made[name].constant):
                    outputs[name] = made[name]
        constants = {name: value for name, value in given.items() if name not in inputs}
        unsized = [name for name, value in inputs.items() if dynamic and value.sources & self._dynamic_inputs]
        return Cut(ordered, constants, inputs, outputs, unsized)

    def _is_output(self, graph: Place, name: str) -> bool:
        return not graph and name in self._recording.outputs
