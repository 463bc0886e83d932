"""The sandbox that needs no daemon."""
