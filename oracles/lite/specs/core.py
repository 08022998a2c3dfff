"""Range, Tile and DepthToSpace, and addition."""

from nnconform.oracles.lite.operator import from_kernel

from_kernel("Range", family="core")
from_kernel("TileFusion", family="core")
from_kernel("DepthToSpace", family="core", without=("other-mode",))
from_kernel("AddFusion", family="arithmetic")
