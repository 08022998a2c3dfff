"""The one table that relates the fields of Lite's schema to NNACL's parameters.

Each row has an operator type, its shape spec, and a link for each field that NNACL has a parameter for.
"""

from nnconform.oracles.lite.relations import Counted, Relation, Renumbered

_ROWS = (
    Relation("AddFusion", "Arithmetic", {"activation_type": "activation_type_"}),
    Relation("CumSum", "Cumsum", {"exclusive": "exclusive_", "reverse": "reverse_"}),
    Relation(
        "DepthToSpace",
        "DepthToSpace",
        {"block_size": "block_size_", "mode": Renumbered("mode_", {"DCR": 0, "CRD": 1})},
        fields={"format": "NHWC"},
    ),
    Relation("Range", "Range", {"start": "start_", "limit": "limit_", "delta": "delta_"}),
    Relation("TileFusion", "Tile", {"dims": Counted("dims_", "dims_size_")}),
)
RELATIONS = {relation.primitive: relation for relation in _ROWS}
