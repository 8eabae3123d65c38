"""Dates as a count of the days that a column uses, and a time of day.

Weekdays and hours are far finer than a column's spread, so no network would find them. In these two
numbers, a column of working days or of months' ends cannot have any other day. Both are on the
clocks of the column's time zone, if it has one.
"""

from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats, Indices

DAY = 86_400
_FEW_DAYS = 3  # Times within so few days are one number, since the day then limits the hour.


@dataclass(frozen=True)
class Calendar:
    weekdays: str  # such as "1111100", from Monday
    day_of_month: int | None  # in a monthly column, the days after the first; -1 is a month's end
    first: float  # seconds since 1970
    last: float
    zone: str | None = None

    @classmethod
    def of(cls, seconds: Floats, zone: str | None = None) -> "Calendar | None":
        days = np.unique(_local(seconds, zone) // DAY).astype(np.int64)
        if len(days) <= _FEW_DAYS:
            return None
        shift = int(_days_into_month(days[:1])[0])
        monthly = [by for by in (shift, -1) if not _days_into_month(days - by).any()]
        seen = {*((days + 3) % 7).tolist()}  # 1 January 1970 was a Thursday.
        weekdays = "".join("1" if day in seen else "0" for day in range(7))
        bounds = float(seconds.min()), float(seconds.max())
        return cls(weekdays, next(iter(monthly), None), *bounds, zone)

    def split(self, seconds: Floats) -> tuple[Floats, Floats]:
        """The count and the time of day, of dates without gaps."""
        days, times = np.divmod(_local(seconds, self.zone), DAY)
        dates = days.astype(np.int64).astype("M8[D]")
        if self.day_of_month is None:
            counts = np.busday_count(self._origin, dates, self.weekdays)
        else:
            counts = (dates - self.day_of_month).astype("M8[M]")
        return counts.astype(np.int64).astype(np.float64), times.round(6)

    def joined(self, counts: Floats, times: Floats) -> Floats:
        whole = counts.astype(np.int64)
        if self.day_of_month is None:
            dates = np.busday_offset(self._origin, whole, weekmask=self.weekdays)
        else:
            dates = whole.astype("M8[M]").astype("M8[D]") + self.day_of_month
        local = dates.astype(np.int64) * DAY + times
        # The offset is that of the moment, which is first guessed. Clocks may change in between.
        guess = local - (_local(local, self.zone) - local)
        return (local - (_local(guess, self.zone) - guess).round()).clip(self.first, self.last)

    @property
    def _origin(self) -> np.datetime64:
        return np.datetime64(int(_local(np.array([self.first]), self.zone)[0] // DAY), "D")


def _local(seconds: Floats, zone: str | None) -> Floats:
    """What the zone's clocks show at these moments."""
    if zone is None:
        return seconds
    import polars as pl

    whole = seconds.astype(np.int64)
    moments = pl.Series(whole * 1000).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone)
    shown = moments.dt.replace_time_zone(None).dt.epoch("s").to_numpy()
    return seconds + (shown - whole)


def _days_into_month(days: Indices) -> Indices:
    dates = days.astype("M8[D]")
    return (dates - dates.astype("M8[M]")).astype(np.int64)
