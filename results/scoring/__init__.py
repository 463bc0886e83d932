"""From stored attempts to figures: tallies, standings, ranks, comparisons and slices."""
