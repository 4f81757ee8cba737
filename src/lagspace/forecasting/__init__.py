"""Neighbour forecasts and backtests."""
