import click


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of fixmill.toml, with which an editor checks and completes it.

    Example: fixmill schema >fixmill.schema.json
    """
    from fixmill.config import schema_text

    click.echo(schema_text(), nl=False)
