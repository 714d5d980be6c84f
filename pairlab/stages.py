"""The default stages of a trial, which are also those that the simulator can judge."""

from typing import Literal, get_args

Stage = Literal["none", "approach", "grasp", "lift", "transport", "place"]
STAGES: tuple[Stage, ...] = get_args(Stage)
DEFAULT_SCORES: dict[Stage, float] = {
    "none": 0.0,
    "approach": 0.0,
    "grasp": 0.5,
    "lift": 0.5,
    "transport": 0.5,
    "place": 1.0,
}
STAGE_MEANINGS: dict[Stage, str] = {
    "none": "never came near the object",
    "approach": "brought the jaws to the object",
    "grasp": "held it between both jaws",
    "lift": "raised it off the table",
    "transport": "carried it over the goal",
    "place": "let go of it at the goal",
}
"""What the arm did. A trial stands at the furthest stage that it reached, whatever happened afterwards."""
