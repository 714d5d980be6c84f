"""The process that holds the rig, the policies and the console for a sitting."""
