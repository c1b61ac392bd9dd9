"""The lessons in order, by their names in the address."""

from pages.lessons import (
    cut,
    flattery,
    measures,
    mmd,
    more_data,
    p_value,
    placebo,
    seams,
    sticky,
    together,
)

LESSONS = {
    "more-data": more_data.LESSON,
    "p-value": p_value.LESSON,
    "cut": cut.LESSON,
    "together": together.LESSON,
    "mmd": mmd.LESSON,
    "complexity": measures.LESSON,
    "swarm": sticky.LESSON,
    "search-score": flattery.LESSON,
    "placebo": placebo.LESSON,
    "seams": seams.LESSON,
}
