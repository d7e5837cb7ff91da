"""Renders games, results and seekers as HTML for a notebook."""

import html

from equilearn.engine.game import Game
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import is_of_one_game
from equilearn.live.seeker import Seeker
from equilearn.report.page import report_html
from equilearn.report.seeker_page import seeker_html
from equilearn.report.templating import render


def notebook_html(shown: Result | Game | Seeker) -> str | None:
    """Return a report or a table of a game's facts, and None for a sweep."""
    if isinstance(shown, Seeker):
        return _framed(seeker_html(shown))
    if isinstance(shown, Result):
        return _framed(report_html(shown)) if is_of_one_game(shown) else None
    space = shown.space
    facts = {"players": space.players, "feedback": sorted(shown.offers)} | shown.describe()
    words = {name: _in_words(value) for name, value in facts.items() if value not in (None, [], {})}
    return render("game.html", title=type(shown).__name__, facts=words)


def _framed(page: str) -> str:
    """Put a page in a frame, which keeps its styles and ids apart from the notebook's."""
    return (
        f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts" '
        'title="equilearn report" style="width:100%;height:720px;border:0"></iframe>'
    )


def _in_words(value: object) -> str:
    """Write a JSON value without brackets or quotes."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {_in_words(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return "; ".join(map(_in_words, value))
    return f"{value:,.10g}" if isinstance(value, float) else str(value)
