"""Taking over episodes that were recorded elsewhere. The source is only ever read."""
