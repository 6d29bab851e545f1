"""The thresholds that decide a claim."""

TIE = 6.0
"""Graphs within this of the best in N · score are ties."""
