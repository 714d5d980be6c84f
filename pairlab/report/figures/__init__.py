"""The report's figures. Each is drawn narrow enough to be read on a phone."""
