"""Having a small program planned."""

import plp


def planning() -> plp.Watch:
    """A watch that asks for the plan, so that even a small program gets one."""
    watch = plp.Watch(timeout=60)
    watch.plan = []
    return watch
