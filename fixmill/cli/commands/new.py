from pathlib import Path

import click


@click.command("new")
@click.argument("path", default="my-task.yaml", type=click.Path(dir_okay=False, path_type=Path))
def command(path: Path) -> None:
    """Write a commented example of a hand-written task, to edit and import.

    Example: fixmill new slugs.yaml
    """
    import shlex
    from importlib.resources import files

    from corpus.errors import BadBench
    from fixmill.cli.output import command_line, say

    if path.suffix not in (".yaml", ".yml"):
        path = path.with_name(f"{path.name}.yaml")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            stream.write((files("corpus.imports") / "example.yaml").read_bytes())
    except FileExistsError as error:
        raise BadBench(f"{error.filename} exists, and was left as it is. Give another name.") from error
    say(f"Wrote {path}. Edit it, then: {command_line(f'import yaml {shlex.quote(str(path))}')}")
