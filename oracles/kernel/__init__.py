"""The kernel domain's spec vocabulary, specs and encoding."""
