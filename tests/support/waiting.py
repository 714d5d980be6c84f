import time


def wait_until(condition, seconds=120, every=0.05):
    """The first true value of `condition()`. The limit is only there to end a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(every)
    return value
