"""NNACL's kernels: right values, and no byte out of place."""
