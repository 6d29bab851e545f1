"""Graph files: `reading` and `writing`, over a parser for each family of formats."""
