"""Fill the page's template. Everything from the user's table is escaped there."""

from __future__ import annotations

from functools import cache
from typing import Any

import jinja2
import pandas as pd

from cvlab.core.named_metrics import NAMED
from cvlab.reports import breakdown, figures
from cvlab.reports.answer import MEANINGS, Answer, short_name, written
from cvlab.reports.findings import QUESTIONS
from cvlab.reports.job import ALL_COLUMNS, ENCODED, Job

WORST, BEST = 6, 3
MUCH_THE_SAME = 0.02


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("cvlab.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def whole_page(title: str, body: str) -> str:
    """Return a document around a body from `page_body`."""
    return _templates().get_template("document.html").render(title=title, body=body)


def page_body(
    answer: Answer,
    scores: pd.DataFrame,
    shuffled: float | None,
    mended: dict[str, float],
    **parts: Any,
) -> str:
    """Return one element that holds the report and its own styles."""
    card, model = answer.card, scores.iloc[:1, 0].to_dict() | mended
    differs = shuffled is not None and not answer.is_near(shuffled, MUCH_THE_SAME)
    flatters = shuffled is not None and answer.is_better(shuffled, answer.estimate)
    with figures.page_style():
        drawn = _figures(answer)
    return (
        _templates()
        .get_template("report.html")
        .render(
            answer=answer,
            card=card,
            job=card.job,
            data=card.job.data,
            meaning=MEANINGS.get(short_name(card.metric), ""),
            bars=_bars(answer, pd.Series(model | scores.iloc[1:, 0].to_dict())),
            shuffled=shuffled,
            differs=differs,
            flatters=differs and flatters,
            scores=scores,
            written=written,
            questions=QUESTIONS,
            tables=_tables(answer),
            uses=_uses(card.job),
            wild=breakdown.wild_row(answer),
            n_scored=len(card.job.validated),
            most_points=figures.MOST_POINTS,
            n_drawn=figures.n_drawn(card.job),
            gaps=card.job.data.X.isna().sum().loc[lambda count: count > 0].to_dict(),
            **drawn,
            **parts,
        )
    )


def _bars(answer: Answer, scores: pd.Series) -> list[dict[str, Any]]:
    """Return each score's bar, and the model's interval, in percent of one axis."""
    interval = list(answer.interval or ())
    low, high = min(0, *scores, *interval), max(0, *scores, *interval)

    def span(*ends: float) -> str:
        left, right = (100 * (end - low) / (high - low or 1) for end in sorted(ends))
        return f"left:{left:.1f}%;width:{right - left:.1f}%"

    return [
        {
            "name": name,
            "score": answer.write(score),
            "bar": span(0, score),
            "interval": span(*interval) if interval and not number else "",
        }
        for number, (name, score) in enumerate(scores.items())
    ]


def _figures(answer: Answer) -> dict[str, Any]:
    job, loss = answer.card.job, breakdown.row_loss(answer)
    drawn: dict[str, Any] = dict.fromkeys(["over_time", "predictions", "calibration"])
    drawn["diagram"] = figures.splits(job)
    if (errors := breakdown.error_over_time(answer)) is not None:
        drawn["over_time"] = {
            "image": figures.over_time(errors, loss.label, short_name(loss) == "error"),
            "ahead": int((errors["model"] < errors["baseline"]).sum()),
            "periods": len(errors),
            "least": written(errors["model"].min(), loss),
            "most": written(errors["model"].max(), loss),
            "label": loss.label,
        }
    if not job.data.classes:
        predicted = answer.card.model.out_of_fold
        drawn["is_series"] = bool(job.ahead) and job.n_times >= 20
        drawn["predictions"] = (
            figures.forecasts(job, predicted)
            if drawn["is_series"]
            else figures.scatter(job.y, predicted)
        )
    elif found := breakdown.calibration(answer):
        bins, label = found
        drawn["calibration"] = {
            "image": figures.calibration(bins),
            "label": None if label is None else str(label),
            "top": bins.iloc[-1],
        }
    return drawn


def _tables(answer: Answer) -> list[dict[str, Any]]:
    """Return the error of the worst and the best groups, and of the classes."""
    job, wanted, tables = answer.card.job, [], []
    if job.data.groups is not None:
        wanted.append(("group", job.data.groups, breakdown.row_loss(answer)))
    if job.data.classes:
        error = next(m for m in answer.card.metrics if m.label == NAMED["error"].label)
        wanted.append(("class", job.y, error))
    for kind, labels, metric in wanted:
        errors = breakdown.error_by(answer, labels.astype(str), metric)
        errors = errors.sort_values("model", ascending=False, kind="stable")
        hidden = len(errors) - WORST - BEST
        shown = errors if hidden < 2 else pd.concat([errors[:WORST], errors[-BEST:]])
        tables.append(
            {
                "kind": kind,
                "name": labels.name,
                "metric": metric,
                "rows": list(shown.itertuples()),
                "hidden": hidden if hidden >= 2 else 0,
                "gap_after": WORST,
                "count": len(errors),
                "ahead": int((errors["model"] < errors["baseline"]).sum()),
            }
        )
    return tables


def _uses(job: Job) -> dict[str, list[str]]:
    """Map each thing that was done with a column to the columns that it befell."""
    data = job.data
    uses: dict[str, list[str]] = {}
    changes = data.changes[data.changes["action"] == "converted"]
    reasons = dict(zip(changes["column"], changes["reason"], strict=True))
    as_given = set(map(str, job.X)) if job.form not in ("", ENCODED) else set()
    for name, use in data.roles.items():
        reason = reasons.get(name, "")
        if name in data.categories:
            use, reason = "features, as labels", ""
        elif name in data.text_features:
            use, reason = "free text, as counts of its words", ""
        elif use == "group":
            use += ", and a feature" if job.group_features else ", and no feature"
        elif use in ("time", "coordinates") and name in data.X and not reason:
            use += ", and a feature"
        if name in as_given:
            is_feature = use.startswith(("features", "free text", "left out"))
            offered = "offered to" if job.form == ALL_COLUMNS else "given to"
            use = f"{'' if is_feature else use.partition(',')[0] + '; '}{offered} "
            use += "your model unchanged"
            reason = "" if is_feature else reason
        uses.setdefault(f"{use}: {reason}" if reason else use, []).append(name)
    return uses
