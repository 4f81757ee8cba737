"""Checked input, the lag table and splits in time."""
