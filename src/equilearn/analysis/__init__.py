"""The judge: equilibria, gaps and rates, from knowledge that no rule has."""
