"""Puts the results of a full sweep into the manual: errors.md, and a plot for each backend."""

import argparse
from pathlib import Path

import plot
import results
import table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the file of vecact_test --error_report")
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[2] / "docs")
    arguments = parser.parse_args()
    try:
        swept = results.read(arguments.report)
    except (OSError, ValueError) as error:
        raise SystemExit(f"{arguments.report}: {error}; the manual is unchanged") from None

    images = arguments.docs / "images"
    images.mkdir(parents=True, exist_ok=True)
    for backend, ops in swept.items():
        if all(op in ops for op in plot.OPS):
            plot.draw(ops, images / f"errors-{backend}.svg")
    plotted = {path.stem.removeprefix("errors-") for path in images.glob("errors-*.svg")}
    page = arguments.docs / "errors.md"
    page.write_text(table.updated(page.read_text() if page.exists() else "", swept, plotted))
    print(f"{page}: wrote", ", ".join(f"{len(ops)} rows of {b}" for b, ops in swept.items()))


if __name__ == "__main__":
    main()
