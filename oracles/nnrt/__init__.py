"""NNRt's operator builders: their cases, their specs, and their encoding for the runner."""
