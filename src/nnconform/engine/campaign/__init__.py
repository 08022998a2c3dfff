"""Fuzzing campaigns: a coordinator that hands short jobs to workers."""
