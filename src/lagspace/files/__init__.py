"""A file's bytes as labelled series."""
