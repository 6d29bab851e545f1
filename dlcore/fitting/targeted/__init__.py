"""The solver of the targeted model, which learns from means and covariances together."""
