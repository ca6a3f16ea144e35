"""A CronJob's schedule and time zone."""

import re

from manifest_fixups.kube._validate.forms import Form

_MONTHS = ["", "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
_FIELDS: tuple[tuple[int, int, list[str]], ...] = (
    (0, 59, []),
    (0, 23, []),
    (1, 31, []),
    (1, 12, _MONTHS),
    (0, 6, _DAYS),
)
_WORD = r"@(yearly|annually|monthly|weekly|daily|midnight|hourly|every [-+]?([0-9.]+[nuµmsh]s?)+)"
_RANGE = r"(?:[*?](?:-\w*)?|(\w{1,9})(?:-(\w{1,9}))?)(?:/0*[1-9][0-9]*)?"


def _is_schedule(text: str) -> bool:
    if text.startswith("@"):
        return bool(re.fullmatch(_WORD, text))
    fields = text.split()
    return len(fields) == len(_FIELDS) and all(
        _is_range(part, *limits)
        for field, limits in zip(fields, _FIELDS, strict=True)
        for part in filter(None, field.split(","))
    )


def _is_range(text: str, least: int, most: int, names: list[str]) -> bool:
    if not (found := re.fullmatch(_RANGE, text.lower(), re.ASCII)):
        return False
    ends = [
        names.index(end) if end in names else int(end) if end.isdigit() else -1
        for end in filter(None, found.groups())
    ]
    return [least, *ends, most] == sorted([least, *ends, most])


def _is_time_zone(text: str) -> bool:
    import zoneinfo

    # A machine without the database of zones cannot judge.
    zones = zoneinfo.available_timezones() if text != "UTC" else set()
    # Some systems leave out the older names, such as Japan, which all have one of these shapes.
    is_alias = re.fullmatch(
        r"[A-Z][-+A-Za-z0-9]*|(US|Canada|Etc|Brazil|Chile|Mexico)/[A-Z]\S+", text
    )
    return text != "Local" and (
        not zones or text in zones or bool(is_alias and "Japan" not in zones)
    )


SCHEDULE = Form(
    _is_schedule, "five cron fields such as '30 2 * * 1-5', or a word such as @daily, with no zone"
)
TIME_ZONE = Form(_is_time_zone, "a time zone such as Europe/Paris")
