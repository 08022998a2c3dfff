"""What each kernel computes, in NumPy."""
