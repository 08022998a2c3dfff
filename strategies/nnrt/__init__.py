"""The generators of NNRt cases."""
