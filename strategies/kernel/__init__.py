"""The generators of kernel cases, by the specs' families."""
