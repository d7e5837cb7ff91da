"""Presents results as JSON summaries, sentences, plots and HTML pages.

Read `summary.py` first: it reduces a result to the numbers that the rest presents.

- Numbers and sentences: `summary.py`, `words.py`, and `ranking.py` for a ranking of links.
- Parts of a run's summary and page: `counts/`, `signals.py` and `worth.py`.
- What to plot: `charts/`. How to draw it: `svg.py` for the pages, `figures.py` for Matplotlib.
- The top of a page on roads: `headline.py`, in the `units.py` that a reader knows.
- The map, and the tables that follow its slider: `maps/`.
- Pages: `page.py` for a run or a solve, `comparison_page.py` for a comparison,
  `sweep_page.py` for a sweep, `seeker_page.py` for a live seeker, `claims.py` for the claims of
  the publications, and `notebook.py`. `templating.py` fills in their `templates/`.
"""
