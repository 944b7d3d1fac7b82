"""What code writes of colleagues. The translator gets these only where somebody was invited."""

from enum import StrEnum


class OfPeople(StrEnum):
    HEADING = "What colleagues said"
    ANSWERED = "Asked on a form that showed no estimate or result: {names}."
    SILENT = "Invited, and not heard in time: {names}."
    ONE_SEAT = "Each person's range counts as one seat's."
    AGREE = "Their ranges agree with the models'."
    SAME_BEST = "The best option is the same on their ranges as on the models'."
    OTHER_BEST = (
        "On their ranges alone, “{people}” comes out ahead; on the models' alone, “{models}”."
    )
    SAME_FIRST = "Like the models, they rank “{option}” first."
    OTHER_FIRST = "They rank “{people}” first, and the models “{models}”."
    FIRST = "They rank “{people}” first."
    TOGETHER = "With all rankings pooled, “{option}” leads."
    MORE = "The brief has every answer in full."
    LEFT_OUT = "Not pooled, since the input has been set or changed, or could not take it"
    INPUT = "Figure"
    PERSON = "Colleague"
    OWN = "Their range"
    MODELS = "Models"
    PEOPLE = "Colleagues"
    POOLED = "Pooled"
    DIFFERS = "Differs"
    YES = "Yes"
    NO = "No"
    OPTION = "Option"
    FIRST_CHOICE = "First choice of"
    RANKING = "Ranking"
    WORRY = "Worry"
    RANGES = "A range runs from the 10th to the 90th percentile, with its middle first."
    SOURCE = "A colleague's own estimate or words"
    PREFER = "most of the colleagues who ranked put another option first"
    TURNS = "the colleagues' ranges and the models' favour different options"
