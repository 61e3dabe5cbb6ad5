"""The self-contained HTML report."""

from collections.abc import Iterator

import jinja2
import pandas as pd

from serflow.metrics.headline import headline_rows
from serflow.metrics.scorings import HEADLINE
from serflow.metrics.tidy import EVALUATION
from serflow.report.paper_tables import Table
from serflow.report.summary import percent


def render_page(
    experiment: str, main: pd.DataFrame, notes: list[str], papers: list[Table], metrics: pd.DataFrame
) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("serflow.report", "."), autoescape=True)
    return environment.get_template("page.html").render(
        experiment=experiment, main=main, notes=notes, papers=papers, details=_details(headline_rows(metrics))
    )


def _details(rows: pd.DataFrame) -> Iterator[tuple[str, dict[str, pd.DataFrame]]]:
    for (model, condition, tested, division, unit), figures in rows[rows["scoring"] == HEADLINE].groupby(
        EVALUATION, sort=False
    ):
        scores = figures[
            (figures["emotion"] != "") & figures["metric"].isin(["binary_accuracy", "precision", "recall", "f1"])
        ]
        tables = {
            "By emotion (%)": _wide(scores, "emotion", "metric").map(percent),
            "Confusion: true emotion down, answer across": _wide(
                figures[figures["metric"] == "confusion"], "emotion", "predicted"
            ).map("{:g}".format),
            "By noise (%)": _wide(figures[figures["subset"] != "all"], "subset", "metric").map(percent),
        }
        title = f"{model}, trained {condition}, tested {tested}, {division} by {unit}"
        yield title, {caption: table.reset_index() for caption, table in tables.items() if len(table)}


def _wide(figures: pd.DataFrame, down: str, across: str) -> pd.DataFrame:
    return figures.pivot(index=down, columns=across, values="value")
