"""Read the tables of book/reference/coverage.md, and write its summary from them."""

import pandas as pd

LEAST, MOST = 93, 99
WORLDS = {
    "ordinary": "Ordinary",
    "fixed": "Fixed shares",
    "hard": "Hard",
    "real": "Real",
}


def _cut(page: str, name: str) -> tuple[str, str, str]:
    """Return the text before a section, the section, and the text after it."""
    before, start, rest = page.partition(f"<!-- {name} -->")
    section, end, after = rest.partition(f"<!-- end of {name} -->")
    return before + start, section, end + after


def with_section(page: str, name: str, text: str) -> str:
    """Return the page with new text between a section's two comments."""
    before, _, after = _cut(page, name)
    return f"{before}\n\n{text}\n\n{after}"


def _table(page: str, name: str) -> pd.DataFrame:
    lines = [line for line in _cut(page, name)[1].splitlines() if line.startswith("|")]
    head, _, *rows = (line[2:-2].split(" | ") for line in lines)
    return pd.DataFrame(rows, columns=head)


def _figures(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each world, model and metric that got intervals."""
    found = table["Covers, %"].str.extractall(r"(?P<metric>\w+) (?P<covers>[\d.]+)")
    return found.droplevel("match").astype({"covers": float}).join(table)


def _numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells, errors="coerce")


def _listed(figures: pd.DataFrame) -> list[str]:
    if figures.empty:
        return ["None."]
    words = figures["metric"] + figures["covers"].map(" {:.1f}".format)
    rows = words.groupby([figures["World"], figures["Model"]], sort=False)
    return [f"- {world}, {model}: {', '.join(own)}" for (world, model), own in rows]


def summary(page: str) -> str:
    """Count the figures that meet the goals, and list those that do not."""
    tables = {name: _table(page, name) for name in WORLDS}
    figures = {name: _figures(table) for name, table in tables.items()}
    lines = [
        f"| Worlds | Figures | Under {LEAST}% | Over {MOST}% | Lowest, % | Median, % "
        "| Usual error bar, % |",
        "| --- " * 7 + "|",
    ]
    for name, table in tables.items():
        covers = figures[name]["covers"]
        lines.append(
            f"| {WORLDS[name]} | {len(covers)} | {(covers < LEAST).sum()} "
            f"| {(covers > MOST).sum()} | {covers.min():.1f} | {covers.median():.1f} "
            f"| {_numbers(table['Usual, %']).median():.1f} |"
        )
    ordinary, pairs = figures["ordinary"], _table(page, "pairs")
    every = pd.concat(figures.values())
    met = ordinary["covers"].between(LEAST, MOST).sum()
    paired, corrected = (_numbers(pairs[c]) for c in ("False alarms, %", "Corrected"))
    return "\n".join(
        [
            f"The goal for a 95% interval is {LEAST}% to {MOST}% in every ordinary "
            f"world, and **{met} of the {len(ordinary)} figures** there meet it. The "
            f"default test raises at most {paired.max():.1f}% false alarms, against "
            f"a goal of 7%, and the corrected t-test up to {corrected.max():.1f}%.",
            "",
            *lines,
            "",
            f"**Under {LEAST}%, in any world:**",
            "",
            *_listed(every[every["covers"] < LEAST]),
            "",
            f"**Over {MOST}%, in an ordinary world:**",
            "",
            *_listed(ordinary[ordinary["covers"] > MOST]),
        ]
    )
