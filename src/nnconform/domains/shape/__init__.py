"""The domain of NNACL's shape functions."""
