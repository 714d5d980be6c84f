"""The study itself, with no Prefect and no device."""
