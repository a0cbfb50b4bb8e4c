"""An event's relation to its note's date, and to admission and discharge where those are known."""

from collections.abc import Mapping

from kgbuild.mentions import context as tenses
from kgbuild.mentions import sections
from kgbuild.mentions.dates import day
from kgbuild.records import ADMISSION, DISCHARGE, NOTE, RELATION_TO, Context, Dates
from kgbuild.temporal.bounds import Bounds
from kgbuild.temporal.labels import AFTER, BEFORE, BEFORE_OVERLAP, OVERLAP

_DURING_THE_STAY = (sections.ILLNESS, sections.EXAMINATION, sections.COURSE)


def _by_dates(stated: Bounds, date: int, ongoing: bool) -> str | None:
    if stated.earliest is not None and stated.earliest > date:
        return AFTER
    if stated.latest is not None and stated.latest < date:
        return BEFORE_OVERLAP if ongoing else BEFORE
    if stated.earliest == stated.latest == date:
        return OVERLAP
    # "For the past week" reaches the day itself.
    return BEFORE_OVERLAP if stated.latest == date and stated.earliest else None


def by_words(context: Context, anchor: str, of_a_stay: bool = False) -> str:
    if context.tense == tenses.FUTURE:
        return AFTER
    if context.tense == tenses.HISTORY or context.family:
        return BEFORE
    if context.tense == tenses.ONGOING:
        return BEFORE_OVERLAP
    if anchor == ADMISSION:
        own = {sections.ILLNESS: BEFORE, sections.EXAMINATION: OVERLAP}
        return own.get(context.section or "", AFTER)
    # A discharge summary tells of the admission in the present tense too.
    over = context.tense == tenses.PAST or (of_a_stay and context.section in _DURING_THE_STAY)
    return BEFORE if anchor == DISCHARGE or over else OVERLAP


def relations(
    mention: str,
    context: Context,
    stated: Bounds,
    dates: Dates,
    learned: Mapping[tuple[str, str], str],
) -> dict[str, str]:
    """Stated dates decide, then a model that has learned this, then sections, tense and flags."""
    found = {}
    for anchor, date in zip((NOTE, ADMISSION, DISCHARGE), dates, strict=True):
        name = RELATION_TO[anchor]
        if date or anchor == NOTE:
            dated = date and _by_dates(stated, day(date), context.tense == tenses.ONGOING)
            found[name] = (
                dated
                or learned.get((mention, name))
                or by_words(context, anchor, bool(dates.discharged))
            )
    return found
