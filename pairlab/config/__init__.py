"""`study.toml`, typed and checked."""
