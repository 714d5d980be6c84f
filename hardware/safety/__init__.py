"""What keeps the arm from harm: the guards on its motion, and the watch on its motors."""
