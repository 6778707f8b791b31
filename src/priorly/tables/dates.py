"""Models hold a date as days since 1970. People are shown the date."""

from datetime import datetime, timedelta

from priorly.results import Shown, figure

EPOCH = datetime(1970, 1, 1)


def date_text(days: float, with_time: bool = True) -> str:
    """'2024-03-05', or '2024-03-05 14:30'. A number beyond the calendar stays a number."""
    try:
        moment = EPOCH + timedelta(seconds=round(days * 86400))
    except (OverflowError, ValueError):
        return figure(days)
    text = moment.isoformat(" ", "seconds" if moment.second else "minutes")
    return text.removesuffix(" 00:00") if with_time else moment.date().isoformat()


def shown_date(days: float) -> Shown:
    """Such as a mean, whose time of day would be noise."""
    return Shown(days, date_text(days, with_time=False))
