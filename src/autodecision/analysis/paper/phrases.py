"""All that code writes into a paper. The translator is given each of them."""

from enum import StrEnum


class Say(StrEnum):
    PAPER = "Decision paper"
    RECOMMENDATION = "Recommendation"
    OTHERS = "The other options"
    WOULD_CHANGE = "What would change the answer"
    CONFLICTS = "Where the sources disagree"
    DISSENT = "The case against"
    STEPS = "Next steps"
    NOTES = "Notes"
    BASIS = "Basis"

    CUT_SHORT = "This analysis was cut short, so its advice is provisional."
    SMALL_MODEL = "A very small model made this analysis, so it is no advice."
    MODEL_FAILED = "The calculation of the options failed, so no value or limit was computed."
    UNMENDED = "The calculation has faults that could not be mended: {faults}"
    NO_WRITER = "This short paper was put together by code from the full brief."
    NONE_ALLOWED = "No option keeps every hard constraint. The nearest is “{option}”."
    NO_ADVICE = "No option can be recommended yet."
    FIRST_CHOICE = "The analysts rank it first among the options that are not ruled out."
    TO_ALLOW = "To allow it: {change}"
    MODEL_PREFERS = "On the figures alone, “{option}” comes out ahead."
    ANALYSTS_PREFER = "The analysts ranked “{option}” first."

    NEW_FIGURES = "This was issued again with changed figures, and the analysts did not meet again."
    STILL_FITS = "Their choice, “{option}”, still fits the figures."
    NOW_RULED_OUT = (
        "Their choice, “{option}”, is now ruled out. The advice follows the figures,"
        " which they have not weighed."
    )
    NOW_OVERTAKEN = (
        "Their choice, “{option}”, has fallen behind. The advice follows the figures,"
        " which they have not weighed."
    )
    HAD_NO_VIEW = (
        "They had recommended nothing. The advice follows the figures, which they have not weighed."
    )
    NOT_WEIGHED = "the analysts have not weighed the changed figures, which overturn their view"
    BY_FIGURES = "It is the best on the changed figures among the options that are not ruled out."
    KEPT_CHOICE = "The analysts chose it for reasons beyond the figures."
    MOVED = "What moved"
    BEFORE = "Before"
    NOW = "Now"
    BEST_ON_FIGURES = "Best on the figures"
    AGAINST = "{value}, against a limit of {limit}"
    MORE_MOVES = "REVISION-DIFF.md lists the other changes."
    NOTHING_MOVED = "No option's value or limit moved."

    NOT_ANSWERED = "What this run holds does not answer the question."
    PARTLY_ANSWERED = "What this run holds answers only a part of the question."

    OPTION = "Option"
    STANDING = "Verdict"
    RECOMMENDED = "Recommended"
    POSSIBLE = "Possible"
    RULED_OUT = "Ruled out"
    TOO_RISKY = "Too risky"
    JUDGED = "{verdict}, in our judgement"
    VALUE = "Value"
    NOT_VALUED = "Not valued"
    AT_MOST = "at most {limit}"
    AT_LEAST = "at least {limit}"
    IN_PERIOD = "{value} in {period}"
    HOLDS = "holds"
    BREAKS = "breach"
    UNCLEAR = "unclear"
    FIRST_BREACH = "first in {period}, at {value}"
    AT_RISK = "within it, but at risk"
    RISK = "{chance} risk of a breach"
    RISK_TOO_HIGH = "{chance} risk of a breach, where {accepted} is accepted"
    BASE_CASE = (
        "Figures follow the sources, with our central estimate where they give none."
        " Risks are our estimates."
    )
    BAD_CASES = (
        "When we vary our estimates (chiefly: {estimates}), the worst 5% of outcomes average:"
        " {values}."
    )
    KEEPS_THE_REST = "Terms that have no figure were judged, not computed: “{option}” keeps them."
    OPEN_POINT = "Not yet certain for {options}:"
    ESTIMATE = "estimate"

    DOWNSIDE = "The downside."
    HIGH = "Confidence is high."
    MEDIUM = "Confidence is medium."
    LOW = "Confidence is low."
    ONLY_YOU = "Only you know this: {input}."
    ASSUMED = "The base case holds our guess, {value}."
    GUESSED = "The base case holds our guess at what only you know: {inputs}."
    RISKS_MOVE_IT = "Allowing for the risks that we estimate, the threshold is {value}."
    BETTER_ABOVE = "Above {value}, “{above}” is best; below it, “{below}”."
    BREAKS_ABOVE = "Above {value}, “{option}” breaks a limit: {measure}."
    BREAKS_BELOW = "Below {value}, “{option}” breaks a limit: {measure}."

    ACTION = "Action"
    OWNER = "Owner"
    BY = "By"
    YOU = "You"

    FROM_ASKER = "Your question and statements"
    FROM_SUMS = "Calculated from the sources' figures"
    FROM_TABLES = "Calculated from {tables}"
    FROM_MODEL = "Our calculation, on the sources' figures and our estimates"
    FROM_JUDGEMENT = "A model's estimate"
    PAGE = "page {at}"
    PAGES = "pages {at}"
    SLIDE = "slide {at}"
    SLIDES = "slides {at}"
    SHEET = "sheet {at}"
    SHEETS = "sheets {at}"
