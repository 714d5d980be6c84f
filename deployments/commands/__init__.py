"""What the subcommands of `pairlab` do."""
