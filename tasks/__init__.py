"""Prefect tasks: pauses, artifacts and progress around plain functions."""
