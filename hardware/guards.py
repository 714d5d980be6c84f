"""What stands between a controller and the motors."""

import numpy as np

from hardware.faults import ActionNotFiniteError
from hardware.rig import Action


def checked(action: Action) -> Action:
    if not np.isfinite(action).all():
        raise ActionNotFiniteError("The policy gave an action that is not finite.")
    return action
