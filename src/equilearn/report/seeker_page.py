"""The report of a live `Seeker`: one HTML page with its estimates, charts and settings."""

import json

from equilearn.live.seeker import Seeker
from equilearn.live.words import findings, rounds_in_words
from equilearn.report import svg
from equilearn.report.charts.of_seeker import MOST_KNOBS, seeker_charts
from equilearn.report.templating import render


def seeker_html(seeker: Seeker, status: str | None = None) -> str:
    """Return the page of a seeker. `status` takes the place of the seeker's own."""
    knobs = seeker.knobs
    rows = [
        finding.written()._asdict()
        | {"bounds": f"{low:.15g} to {high:.15g}{', log' * log}{', integer' * integer}"}
        for finding, (low, high), log, integer in zip(
            findings(seeker)[:MOST_KNOBS], knobs.bounds, knobs.log, knobs.integer, strict=False
        )
    ]
    settings = {
        name: json.dumps(value, ensure_ascii=False)
        for name, value in seeker.settings.items()
        if name not in ("bounds", "log", "integer") and value is not None and value is not False
    }
    return render(
        "seeker.html",
        status=status or seeker.status,
        played=rounds_in_words(seeker),
        rounds=seeker.rounds,
        kept=len(seeker.history.round),
        knobs=rows,
        count=len(knobs.labels),
        has_states=seeker.settings["states"] > 1,
        charts=[svg.draw(chart) for chart in seeker_charts(seeker)],
        settings=settings,
    )
