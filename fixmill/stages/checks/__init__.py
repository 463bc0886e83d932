"""Prove that the machine, the bench and the agents work. None of it reaches results.db."""
