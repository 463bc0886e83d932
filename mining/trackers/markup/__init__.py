"""Jira's two rich-text formats, turned into Markdown.

Agents read a statement as plain text, so nothing is escaped: `__init__` stays `__init__`.

The libraries for this change what a statement says. jira2markdown 0.5 escapes `*args`, takes `~/x~` and `^a^`
for markup, and needs seconds for a long issue. pyadf 0.5 raises on a node type that it does not know, and
breaks code that holds backticks.
"""
