"""What a run shows and asks in the Prefect UI."""
