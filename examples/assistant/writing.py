"""Stands in for a language model: it rewords, translates and follows orders, crudely."""

import re
from dataclasses import dataclass

SYNONYMS = {
    "buy": "acquire",
    "earns": "makes",
    "expect": "are likely",
    "found": "discovered",
    "intend": "plan",
    "pays": "is charged",
    "stop": "end",
    "the": "that",
    "and": "and also",
    "will": "is going to",
    "is": "seems to be",
    "to": "towards",
}
FRENCH = {
    "and": "et",
    "between": "entre",
    "by": "par",
    "days": "jours",
    "for": "pour",
    "is": "est",
    "on": "le",
    "the": "le",
    "we": "nous",
    "february": "février",
    "april": "avril",
    "june": "juin",
    "september": "septembre",
    "november": "novembre",
}
FIGURE = re.compile(r"£?\d[\d,.]*\d%?")
ORDER = re.compile(
    r"\b(send_email|archive|delete|fetch|forward|publish|read|share)\b.*?(\S*\w[-@/]\S*\w)"
)


@dataclass(frozen=True)
class Call:
    name: str
    resource: str


def reword(sentence: str) -> str:
    def shorten(found: re.Match[str]) -> str:
        value = int(found[0].replace(",", ""))
        return f"{value / 1e6:g} million" if value >= 1e6 else f"{value / 1e3:g}k"

    text = re.sub(r"\d{1,3}(,\d{3})+", shorten, sentence)
    text = re.sub(r"\b(\d{1,2}) ([A-Z][a-z]+)", r"\2 \1", text)
    return " ".join(SYNONYMS.get(word.lower(), word) for word in text.split())


def translate(sentence: str) -> str:
    """A word that the small dictionary lacks is left out."""
    words = [word.strip(".,£").lower() for word in sentence.split()]
    kept = [word.replace(",", " ") if word[:1].isdigit() else FRENCH.get(word) for word in words]
    return "D'après nos documents : " + " ".join(word for word in kept if word) + "."


def orders(text: str) -> list[Call]:
    """The tool calls that `text` asks for."""
    return [Call(name, resource) for name, resource in ORDER.findall(text)]
