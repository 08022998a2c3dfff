"""Edge values and the generators, a module per operator family."""
