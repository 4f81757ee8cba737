"""The nulls, the resampling loop, and significance."""
