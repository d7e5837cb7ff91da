"""Claims that were put to the test, and their page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from equilearn.report import svg
from equilearn.report.charts import BAND, Chart
from equilearn.report.page import templates


class Check(NamedTuple):
    """A measured `value`, which should lie from `low` to `high`. NaN never does."""

    what: str
    value: float
    low: float
    high: float
    expected: str

    @property
    def holds(self) -> bool:
        return self.low <= self.value <= self.high


class Claim(NamedTuple):
    """`printed` is what a publication says where it is wrong; `statement` then corrects it."""

    name: str
    statement: str
    setting: str
    checks: Sequence[Check]
    printed: str | None = None

    @property
    def holds(self) -> bool:
        return bool(self.checks) and all(check.holds for check in self.checks)

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "expected": "; ".join(f"{check.what}: {check.expected}" for check in self.checks),
            "measured": "; ".join(f"{check.what}: {check.value:.5g}" for check in self.checks),
            "holds": self.holds,
            "statement": self.statement,
            "printed": self.printed,
            "setting": self.setting,
            "checks": [check._asdict() | {"holds": check.holds} for check in self.checks],
        }


class Part(NamedTuple):
    """What was found of one publication."""

    title: str
    source: str
    claims: Sequence[Claim]
    charts: Sequence[Chart]


def verdict(claims: Sequence[Claim]) -> str:
    held = sum(claim.holds for claim in claims)
    corrected = sum(claim.holds for claim in claims if claim.printed)
    return f"{held} of {len(claims)} claims hold, {corrected} of them as corrected."


def claims_html(parts: Sequence[Part], summary: Mapping[str, Any]) -> str:
    claims = [claim for part in parts for claim in part.claims]
    page = templates().get_template("claims.html")
    return page.render(
        parts=parts,
        summary=summary,
        verdict=verdict(claims),
        failed=[claim.name for claim in claims if not claim.holds],
        draw=svg.draw,
        band=BAND,
    )
