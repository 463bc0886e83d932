import click

from fixmill.cli import options


@click.command("tasks")
@options.filters
@options.as_json
def command(as_json: bool) -> None:
    """List tasks, newest fix first.

    Example: fixmill tasks --status held
    """
    from fixmill.cli.output import command_line, print_json, print_table, say
    from fixmill.cli.views.task import task_document

    documents = list(map(task_document, options.task_filter().apply(options.open_bench().store.all())))
    if as_json:
        print_json(documents)
    elif documents:
        print_table(
            ("task", "fixed", "status", "reason", "flips", "statement", "title"),
            (
                (
                    *(task["id"], task["fix_date"][:10], task["status"], task["reason"]),
                    *(len(task["fail_to_pass"]) or "", task["statement_origin"], task["title"]),
                )
                for task in documents
            ),
        )
    else:
        say(f"There are no tasks yet. Next: {command_line('mine')}")
