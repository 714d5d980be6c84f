"""What stands at the table."""
