"""The source of choices, the edge values that all domains share, and each domain's generators."""
