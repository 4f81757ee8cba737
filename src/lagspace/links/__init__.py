"""Who drives whom."""
