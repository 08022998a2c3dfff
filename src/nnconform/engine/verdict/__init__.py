"""Decides what is known and what is new. These are pure functions: nothing here runs a case."""
