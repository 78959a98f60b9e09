"""What a page is made of, and how that is written as Markdown or as HTML."""

import base64
import html
import io
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from .charts import Chart


class Table(NamedTuple):
    rows: list[dict[str, str]]
    # The columns that are set left. The others hold figures.
    words: tuple[str, ...] = ()
    title: str = ""

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows).fillna("")


# A string is a paragraph of plain text.
Block = str | Table | Chart


def markdown(blocks: Iterable[Block], plots: str) -> str:
    """`plots` is the way from the page to the folder of charts."""

    def escaped(entry: Any) -> str:
        return re.sub(r"([\\|<>*`\[\]$&]|\b_|_\b)", r"\\\1", " ".join(str(entry).split()))

    def line(entries: Iterable[Any]) -> str:
        return f"| {' | '.join(map(escaped, entries))} |"

    def written(block: Block) -> str:
        if isinstance(block, str):
            return escaped(block)
        if isinstance(block, Chart):
            return f"![{escaped(block.caption)}]({plots}/{block.file_name})"
        if not block.rows:
            return "None."
        table = block.frame()
        rule = line("---" if column in block.words else "---:" for column in table.columns)
        title = [f"**{escaped(block.title)}**\n"] if block.title else []
        return "\n".join([*title, line(table), rule, *map(line, table.itertuples(index=False))])

    return "\n\n".join(map(written, blocks))


def as_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{html.escape(block)}</p>"
    if isinstance(block, Chart):
        block.save(image := io.BytesIO())
        source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        return f'<img alt="{html.escape(block.caption)}" src="{source}">'
    if not block.rows:
        return "<p>None.</p>"
    table = block.frame()

    def line(tag: str, entries: Iterable[Any]) -> str:
        kinds = ("words" if column in block.words else "figure" for column in table.columns)
        cells = (
            f'<{tag} class="{kind}">{html.escape(str(entry))}</{tag}>'
            for kind, entry in zip(kinds, entries, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    title = f"<h3>{html.escape(block.title)}</h3>" if block.title else ""
    body = "".join(line("td", row) for row in table.itertuples(index=False))
    return f'{title}<div class="scroll"><table>\n{line("th", table.columns)}{body}</table></div>'
