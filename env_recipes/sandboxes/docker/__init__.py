"""The sandbox of a Docker engine."""
