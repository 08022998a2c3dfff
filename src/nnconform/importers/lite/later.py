"""What Lite's 2.7.0 source has mended of the faults that release 2.0.0 has on ONNX models."""

_PARSED = ("ArgMin", "GRU", "GreaterOrEqual", "ReverseSequence", "Scatter", "Size")
"""Other types have gained a parser too, but no operator that a .ms file can hold."""
_MENDED = {
    ("OneHot", "absent-attribute"): "The converter's source for 2.7.0 has ONNX's default (read, not run).",
    ("CumSum", "exclusive"): "The converter's source for 2.7.0 passes both on (read, not run).",
}


def in_later_source(op_type: str, rule: str) -> str:
    if rule == "unsupported" and op_type in _PARSED:
        return f"The converter's source for 2.7.0 has a parser for {op_type} (read, not run)."
    if rule == "quantisers":
        return "The converter's source for 2.7.0 reads an int8 zero point as one (read, not run)."
    return _MENDED.get((op_type, rule), "")
