"""The words that raters use for emotions, tones and people."""

import re
import unicodedata

from hsdaemon.group.tone import GROUP, TONES

FINER = {
    "anger": ("annoyed", "frustrated", "resentful", "furious"),
    "disgust": ("disapproving", "contemptuous", "repelled"),
    "fear": ("nervous", "worried", "embarrassed", "scared"),
    "happiness": ("amused", "pleased", "relieved", "excited"),
    "sadness": ("disappointed", "hurt", "regretful", "discouraged"),
    "surprise": ("confused", "amazed", "shocked"),
}
"""The six emotions, each with the finer words that count as it."""
STRENGTHS = ("slight", "clear", "strong")

_OTHER_FORMS = {
    "anger": "angry mad annoyance frustration resentment fury irritated irritation",
    "disgust": "disgusted disapproval contempt",
    "fear": "fearful afraid anxious anxiety nervousness worry embarrassment",
    "happiness": "happy joy joyful amusement relief excitement",
    "sadness": "sad disappointment regret",
    "surprise": "surprised confusion amazement shock",
    "neutral": "calm",
}
EMOTION_OF = {
    word: emotion
    for emotion, forms in _OTHER_FORMS.items()
    for word in (emotion, *FINER.get(emotion, ()), *forms.split())
}
TONE_OF = {tone: tone for tone in TONES} | {"pos": "positive", "neg": "negative"}


def plain(text: str) -> str:
    """Spell alike what looks alike."""
    visible = (letter for letter in text if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", "".join(visible)).casefold().split())


def split_people(text: str) -> list[str]:
    """Take apart a list such as "Ann, Bo and Cy"."""
    return re.split(r"\s*[,;/&+]\s*(?:and )?|\s+and\s+", text.strip(",; "))


def person_named(text: str) -> str:
    """Give the name by which ``analyze`` would know a person, or the group."""
    name = plain(text).rstrip(".")
    if re.fullmatch("(the )?(whole )?(group|room)|all|everyone|everybody", name):
        return GROUP
    return re.sub(r"^(?:p|person)? ?0*(\d+)$", r"p\1", name)


def video_named(text: str) -> str:
    """Leave out the folder and the extension, which sheets give or do not."""
    return re.sub(r"^.*[/\\]|\.[a-z][a-z0-9]{1,3}$", "", plain(text))
