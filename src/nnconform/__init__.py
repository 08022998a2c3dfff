"""Conformance suite for NNACL shape inference and NNRt operator builders.

The command line, the pytest options and the file formats are the public interface.
Every module below this one is internal.
"""

__version__ = "0.3.0"
