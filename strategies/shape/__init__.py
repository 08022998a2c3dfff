"""The shape functions' generators, a module for each family of specs."""
