"""An experiment's rows as Markdown tables, as JSON and as a plot."""

import hashlib
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from matplotlib.figure import Figure

from lipsdk.atomic import replacing
from lipsdk_export.protocol.results import Metric, Row, Score

_TITLES = {"accuracy": "Accuracy, %", "wer": "Word error rate, %"}


class Report:
    def __init__(self, metric: Metric, settings: object, **inputs: Path | None) -> None:
        """`inputs` are the files that the results come from, by their names in the JSON."""
        self._inputs = {name: _identified(path) for name, path in inputs.items() if path}
        self._metric, self._settings = metric, settings
        self._rows: list[tuple[Row, dict[str, Score]]] = []
        self._overall: dict[str, dict[str, Score]] = {}

    def add(self, row: Row) -> Score:
        score = row.overall(self._metric)
        self._rows.append((row, row.by_speaker(self._metric)))
        self._overall.setdefault(row.method, {})[row.amount] = score
        return score

    def write(self, folder: Path) -> None:
        with replacing(folder / "table.md", private=False) as file:
            file.write(f"{self.summary()}\n{self._speaker_table()}".encode())
        with replacing(folder / "results.json", private=False) as file:
            file.write(self._json())
        with replacing(folder / "plot.png", private=False) as file:
            self._plot().savefig(file, format="png", dpi=150)

    def summary(self) -> str:
        sizes = {row.method: row.bytes_per_speaker for row, _ in self._rows}
        lines = (
            [
                method,
                *(scores.get(a, scores.get("", "")) for a in self._amounts),
                f"{sizes[method]:,}",
            ]
            for method, scores in self._overall.items()
        )
        header = ["Method", *(a or "No labels" for a in self._amounts), "Bytes per speaker"]
        return f"{_TITLES[self._metric]}, with 95% intervals\n\n{_table(header, lines)}"

    @property
    def _amounts(self) -> list[str]:
        return list(dict.fromkeys(row.amount for row, _ in self._rows if row.amount)) or [""]

    def _speaker_table(self) -> str:
        lines = ([row.method, row.amount, *scores.values()] for row, scores in self._rows)
        return _table(["Method", "Amount", *self._rows[0][1]], lines)

    def _json(self) -> bytes:
        rows = [
            {
                "method": row.method,
                "amount": row.amount or None,
                "bytes_per_speaker": row.bytes_per_speaker,
                "overall": self._overall[row.method][row.amount],
                "speakers": speakers,
                "trials": row.trials,
            }
            for row, speakers in self._rows
        ]
        return msgspec.json.encode(
            {
                "version": version("lipsdk"),
                **self._inputs,
                "metric": self._metric,
                "settings": self._settings,
                "rows": rows,
            }
        )

    def _plot(self) -> Figure:
        figure = Figure(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        for number, (method, scores) in enumerate(self._overall.items()):
            style: dict[str, Any] = {"color": f"C{number}", "label": method}
            if "" in scores:
                axes.axhline(100 * scores[""].value, linestyle="--", **style)
                continue
            values = [100 * score.value for score in scores.values()]
            reach = [
                [100 * abs(s.value - s.low), 100 * abs(s.high - s.value)] for s in scores.values()
            ]
            axes.errorbar(
                list(scores), values, list(zip(*reach, strict=True)), fmt="o-", capsize=3, **style
            )
        axes.set(xlabel="Adaptation data", ylabel=_TITLES[self._metric])
        figure.legend(loc="outside right upper")
        return figure


def _identified(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        return {"path": str(path), "sha256": hashlib.file_digest(file, "sha256").hexdigest()}


def _table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    rows = [header, ["---"] * len(header), *lines]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in rows)
