"""The pytest suite: generic tests over every operator and oracle."""
