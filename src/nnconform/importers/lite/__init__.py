"""Asks Lite's converter and runtime whether a model works, and finds the nodes that keep it from working."""
