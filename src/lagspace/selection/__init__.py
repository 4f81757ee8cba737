"""Orders and lags by cross-validation."""
