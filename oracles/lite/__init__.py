"""The lite domain: .ms models, and the MindSpore Lite runtime that runs them."""
