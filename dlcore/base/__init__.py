"""What every layer needs: errors, phrases, seeds, progress and parallel work."""
