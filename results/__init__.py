"""Store and explain outcomes. Internal: the public interface is `fixmill`.

Each folder imports only those before it: `store` and `statistics`, `scoring`, `reports`, `pages`, then `web`
and `exports`.
"""
