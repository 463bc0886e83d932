"""Prove tasks, and estimate what that will take."""
