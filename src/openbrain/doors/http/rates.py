"""A rate limit for each of any number of callers, in bounded memory."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from openbrain.base.errors import TooManyError

_MOST_REMEMBERED = 20_000


class Rates:
    """A rate limit per caller.

    A minute's allowance can be used at once, and comes back evenly. For one thread.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._left: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def take(self, caller: str, per_minute: int) -> None:
        now = self._clock()
        left, at = self._left.pop(caller, (per_minute, now))
        left = min(per_minute, left + (now - at) * per_minute / 60)
        self._left[caller] = (left - 1 if left >= 1 else left, now)
        if len(self._left) > _MOST_REMEMBERED:
            self._left.popitem(last=False)
        if left < 1:
            seconds = math.ceil((1 - left) * 60 / per_minute)
            raise TooManyError(
                f"That is more than {per_minute} requests a minute. Wait {seconds} s.", seconds
            )
