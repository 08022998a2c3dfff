"""The specs of NNRt's 108 builders, by family. Their authority is its public header."""
