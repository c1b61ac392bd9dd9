"""What the times of a problem's rows mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tfs_core.arrays import Floats


@dataclass(frozen=True)
class Clock:
    """A time is a float: days since 1970 for a date, and otherwise the user's own number.

    >>> Clock("arrival", is_date=True).words(17226), Clock("week", is_date=False).words(29)
    ('March 2017', 'week 29')
    """

    name: str
    is_date: bool
    backward: bool = False
    """The whole source is later than the target, so it is learned from whatever its time."""

    def values(self, times: ArrayLike) -> NDArray[Any]:
        """Dates or numbers, for a table or a chart's axis."""
        numbers: Floats = np.asarray(times, dtype=np.float64)
        if not self.is_date:
            return numbers
        return (np.round(numbers * 86_400)).astype("timedelta64[s]") + np.datetime64(0, "s")

    def words(self, time: float) -> str:
        """To follow "before" or "from". The first day of a month stands for that month."""
        if not self.is_date:
            return f"{self.name} {time:.10g}"
        moment = pd.Timestamp(self.values([time])[0])
        month = f"{moment.month_name()} {moment.year}"
        if moment != moment.normalize():
            return f"{moment.day} {month}, {moment:%H:%M}"
        return month if moment.day == 1 else f"{moment.day} {month}"
