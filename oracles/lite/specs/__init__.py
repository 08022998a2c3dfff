"""The operators of Lite, by family. Each module registers its own when it is imported."""
