"""What is right (the specs) and what is tested (compiled libraries)."""
