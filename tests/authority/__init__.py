"""Holds the shape specs against MindSpore itself. docs/authorities.md explains it."""
