"""The specs against the registry of the last release that has the whole of NNACL."""

from support import unavailable

from nnconform.core.errors import CannotRun
from nnconform.domains import domain_of, struct_names
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.shape.operator_types import FURTHER_TYPES, OPERATOR_TYPES, types_of


def test_each_registered_shape_function_has_a_spec_and_its_lowest_type():
    try:
        oracle = resolve("mindspore==2.7.0rc1", None, struct_names())
    except CannotRun as error:
        unavailable(str(error))
    assert oracle.is_verified
    operators = domain_of("Tile").operators()
    with Library(oracle) as library:
        library.find([op.symbol for op in operators.values()])
        lowest = {symbol: number for number, (_, symbol) in sorted(library.registry.items(), reverse=True)}
        sharing = {name: {library.registry[each] for each in types_of(name)} for name in FURTHER_TYPES}
        listed = {number for name in operators for number in types_of(name)}
        unlisted = {symbol for number, (_, symbol) in library.registry.items() if number not in listed}
    assert all(len(functions) == 1 for functions in sharing.values())
    assert unlisted == {"InvalidInferShape"}
    assert lowest.items() <= {(operators[name].symbol, number) for name, number in OPERATOR_TYPES.items()}
    assert len(lowest) == len(OPERATOR_TYPES) - 1  # ShapeFusion is in Lite's builds alone.
