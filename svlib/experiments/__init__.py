"""Protocols, cohorts, searches and sweeps, which give tidy tables."""
