"""Studies: measured, resampled or simulated."""
