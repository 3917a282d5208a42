"""The options that say how to read a table."""

from collections.abc import Callable
from typing import Any, get_args

import click

from kb.chem.materials import Kind

_OPTIONS = (
    click.option(
        "--kind", type=click.Choice(get_args(Kind)), help="What the rows are, if unclear."
    ),
    click.option("--sheet", metavar="NAME", help="Read only this sheet, or member of an archive."),
    click.option("--encoding", metavar="NAME", help="Such as gbk, if not Unicode or Windows-1252."),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, as for 1,234."
    ),
)


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
