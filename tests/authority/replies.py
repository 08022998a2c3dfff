"""What the server can say of a case."""

SHAPES = "shapes"
REFUSED = "refused"
CRASHED = "crashed"
INCOMPARABLE = "incomparable"
BROKEN = "broken"
"""Our own code raised, which says nothing about MindSpore."""
