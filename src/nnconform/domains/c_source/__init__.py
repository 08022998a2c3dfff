"""The pieces of C from which each domain writes its reproducers."""
