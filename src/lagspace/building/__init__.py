"""From a series to a short equation."""
