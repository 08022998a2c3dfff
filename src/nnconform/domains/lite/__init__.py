"""Models of one node on the MindSpore Lite runtime."""
