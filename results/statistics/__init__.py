"""Intervals, paired tests and power. They work on plain numbers, and know nothing of a bench."""
