"""The domain of NNRt's operator builders."""
