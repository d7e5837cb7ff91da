"""Games and results as HTML for a notebook."""

import html

from equilearn.engine.game import Game
from equilearn.engine.result import Result
from equilearn.report.page import report_html, templates


def notebook_html(shown: Result | Game) -> str:
    """A result's report, or a table of a game's facts."""
    if isinstance(shown, Result):
        # A frame keeps the page's styles and ids apart from the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(report_html(shown))}" sandbox="allow-scripts" '
            'title="equilearn report" style="width:100%;height:720px;border:0"></iframe>'
        )
    space = shown.space
    facts = {"players": space.players, "feedback": sorted(shown.offers)} | shown.describe()
    words = {name: _in_words(value) for name, value in facts.items() if value not in (None, [], {})}
    return templates().get_template("game.html").render(title=type(shown).__name__, facts=words)


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_in_words(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return "; ".join(map(_in_words, value))
    return f"{value:,.10g}" if isinstance(value, float) else str(value)
