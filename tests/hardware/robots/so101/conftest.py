from tests.hardware.emulator.fixtures import at_home, emulated, opened  # noqa: F401
