"""Corrections that keep the study's work: `pairlab edit`."""
