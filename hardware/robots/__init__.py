"""The `Rig` protocol, its real and its simulated table, and the doctor."""
