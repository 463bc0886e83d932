"""The far side of the gateway: a provider's key, and one `Upstream` for each way of reaching it."""
