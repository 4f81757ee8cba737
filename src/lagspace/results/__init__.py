"""What every result shares: its text, table, JSON and axes."""
