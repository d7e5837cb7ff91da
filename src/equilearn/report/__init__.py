"""Plots, maps and pages."""
