"""Bring tasks into a bench from elsewhere, and write them out for another."""
