"""The files of a LeRobot dataset: where they lie, how they are read and checked, and how more are added."""
