"""Why a motion ends before its time. Each message is for the operator, and the arm holds by then."""


class HaltError(Exception):
    """The motion is over, and no other starts before `Rig.go`."""


class StoppedError(HaltError):
    """Somebody asked for a stop, or nobody has said go."""


class PolicyError(HaltError):
    """What was asked of the arm is to blame, so a trial counts."""


class ActionNotFiniteError(PolicyError):
    """NaN or infinity, which never reaches the arm."""


class OverloadError(PolicyError):
    """A motor strained against something."""


class RigError(HaltError):
    """The equipment is to blame, so a trial is void."""


class DeadBusError(RigError):
    """The follower does not answer, so nothing can be sure to hold it: the operator must cut its power."""


class MotorError(RigError):
    """The bus is alive, but a motor is silent, short of power or has lost its torque."""


class LeaderError(RigError):
    """The leader arm does not answer."""


class StaleCameraError(RigError):
    """A camera has stopped giving new images."""


class HeatError(RigError):
    """A motor is too hot to move."""
