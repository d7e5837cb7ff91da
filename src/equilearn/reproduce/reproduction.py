"""Runs every experiment, and writes what they found."""

import json
from dataclasses import dataclass
from typing import Any, Self

from equilearn._numba.kernels import stopwatch
from equilearn._util.errors import check_count
from equilearn._util.files import PathLike
from equilearn._util.progress import progress_bar
from equilearn.engine.play import installed_version
from equilearn.engine.result import Result
from equilearn.report.charts import Chart
from equilearn.report.claims import Claim, Section, claims_html
from equilearn.report.summary import FORMAT_VERSION, as_json_values
from equilearn.reproduce import (
    paper_example,
    paper_theorems,
    slides_exact,
    slides_noisy,
    slides_opening,
    slides_outlook,
)
from equilearn.scenarios.outputs.folder import SUMMARY, replacing_run
from equilearn.scenarios.outputs.run_files import file_names

#: The experiments of each publication, by the title and the introduction of its part of the report.
PUBLICATIONS = {
    (
        "The paper: seeking from payoffs alone",
        "Hanif, Tembine, Assaad and Zeghlache, On the convergence of a Nash seeking algorithm with "
        "stochastic state dependent payoffs. Unless a row says otherwise, the game is that of its "
        "section 4, with b = 0.9 and Ω = (0.9, 1). It gives no λ, and its k₁ and k₂ are read as z.",
    ): [*paper_example.EXPERIMENTS, *paper_theorems.EXPERIMENTS],
    (
        "The slides: selfish routing and attacks",
        "Bayen, Distributed online learning in multi-agent systems, opens with these. It gives "
        "them no model, so the settings are ours. There is no noise, unless a row says so.",
    ): list(slides_opening.EXPERIMENTS),
    (
        "The slides: learning on simplices",
        "The slides give no link costs, so the networks are reconstructions: the examples "
        "strongly-convex, weakly-convex and affine. Noise is Gaussian, with a standard deviation "
        "of 0.1 on each link.",
    ): [*slides_exact.EXPERIMENTS, *slides_noisy.EXPERIMENTS, *slides_outlook.EXPERIMENTS],
}


@dataclass(frozen=True)
class Reproduction:
    """The measured claims and the charts, in one part for each publication.

    `example` is the run behind the paper's Figures 4.2 and 4.3.
    """

    parts: list[Section]
    example: Result
    seed: int
    seconds: float

    @classmethod
    def run(cls, seed: int = 1) -> Self:
        """Run every experiment with the same seed."""
        check_count("seed", seed, least=0)
        parts, runs, done = [], [], 0
        total = sum(map(len, PUBLICATIONS.values()))
        with stopwatch() as watch, progress_bar("Measuring", total, None) as report:
            for heading, experiments in PUBLICATIONS.items():
                found: list[Claim | Chart | Result] = []
                for experiment in experiments:
                    found += experiment(seed)
                    report(done := done + 1)
                claims = [item for item in found if isinstance(item, Claim)]
                parts.append(Section(*heading, claims, [c for c in found if isinstance(c, Chart)]))
                runs += [item for item in found if isinstance(item, Result)]
        return cls(parts, runs[0], seed, watch.seconds)

    @property
    def claims(self) -> list[Claim]:
        return [claim for part in self.parts for claim in part.claims]

    @property
    def holds(self) -> bool:
        return all(claim.holds for claim in self.claims)

    def summary(self) -> dict[str, Any]:
        """Return what `--json` prints and summary.json holds."""
        run = {"status": "done" if self.holds else "failed", "seconds": self.seconds}
        provenance = {"format": FORMAT_VERSION, "seed": self.seed, "version": installed_version()}
        claims = [claim.summary() for claim in self.claims]
        return as_json_values(
            run | provenance | {"claims": claims, "game": self.example.meta["game"]}
        )

    def write(self, folder: PathLike) -> None:
        """Write summary.json, report.html and `example` as result.nc: all of them or none."""
        summary = self.summary() | {"files": file_names(on_roads=False)}
        with replacing_run(folder) as draft:
            self.example.save(draft / "result.nc")
            (draft / "report.html").write_text(claims_html(self.parts, summary), encoding="utf-8")
            (draft / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
