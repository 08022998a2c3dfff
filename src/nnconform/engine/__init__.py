"""Planning, running, confirming, shrinking and adding up, for any domain."""
