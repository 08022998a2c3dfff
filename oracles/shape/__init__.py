"""NNACL's shape functions: the vocabulary of their specs, the specs, and their encoding for the runner."""
