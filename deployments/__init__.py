"""Every way a flow gets started."""
