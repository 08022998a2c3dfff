"""Generators of Lite cases. An operator without one of its own uses its kernel's."""
