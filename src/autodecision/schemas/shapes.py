"""The shapes of a small model's texts, as patterns for its schema.

A server enforces `maxLength` by closing the text in mid-word. These patterns set no length. A text
ends where the model ends its sentence, and has no room for brackets, braces or markup. A reply
that runs on meets the token limit instead, and such a reply is never used.

Ollama compiles a pattern to a grammar, and reads only groups, classes and repeats: no `\\d`, no
`(?:`, no look-ahead.
"""

_STOPS = ".!?。"
_NEVER = r'\x00-\x20"\\\[\]{}<>()*#`|,;:' + _STOPS
# The marks in "2,400", "3.5" and "U.S." end nothing.
_SIGN = f"([^{_NEVER}]|[0-9][.,][0-9])"
_NEXT = f"([ ]?{_SIGN}|[ ][A-Za-z][.][A-Za-z][.])"
_BEYOND_ASCII = r"\u00c0-\u1fff\u3040-\ud7ff"
# A word or a number comes first. A model that opens with an id such as "H1" goes on in code.
_WORD = f"[AI]|[A-Z][A-Za-z'\u2019{_BEYOND_ASCII}-]+|[$€£]?[0-9]+([.,][0-9]+)*%?"
_OPENING = f"(({_WORD}),?[ ]{_SIGN}|[{_BEYOND_ASCII}])"
# A list within a sentence cannot go on for ever.
_SENTENCE = f"{_OPENING}{_NEXT}+(,{_NEXT}+){{0,4}}[{_STOPS}]"
_TERM = "[(]?[A-Za-z0-9_.]{1,40}[)]?"

SENTENCE = f"^{_SENTENCE}$"
TWO_SENTENCES = f"^{_SENTENCE}([ ]{_SENTENCE})?$"
PHRASE = f"^{_SIGN}{_NEXT}*[.]?$"
FORMULA = f"^{_TERM}([ ]?[*/+-][ ]?{_TERM}){{0,5}}$"
NOTHING = "^[ ]?$"
"""For a field that a small model is to leave empty."""
WEEK_OR_MONTH = "^(Week|Month) [1-9]$"


def beginning(words: str) -> str:
    """An English sentence that the model finishes. A field's name does not tell it what to write.

    Show it the words in the prompt too. Forced to spell out words that it did not expect, a model
    goes on letter by letter, and in look-alikes from other alphabets.
    """
    word = "[ ]([A-Za-z0-9\u00c0-\u024f$€£%&/'\u2019-]|[0-9][.,][0-9])+"
    return f"^{words}({word})+(,({word})+){{0,4}}[.]$"
