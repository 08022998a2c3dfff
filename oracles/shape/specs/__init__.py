"""The specs, a module per operator family. Each registers its operators when imported."""
