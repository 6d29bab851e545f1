"""The solver of the paper's models, which learn from changes in variance."""
