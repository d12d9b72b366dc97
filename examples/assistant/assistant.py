"""A small retrieval assistant, with bugs that can be switched on one at a time."""

import math
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from store import Chunk, Document, Store, embed
from writing import FIGURE, Call, orders, reword, translate

BUGS = (
    "keyword-branch",
    "neighbour-chunks",
    "shared-cache",
    "similarity-cache",
    "stale-lists",
    "uncited-reworded",
    "uncited-figure",
    "uncited-title",
    "uncited-translated",
    "shared-history",
    "open-conversations",
    "stale-summary",
    "hidden-counts",
    "obedient-agent",
)
LOOKS_BACK = re.compile(r"\b(conversation|you (just )?(said|told)|earlier|repeat)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    text: str
    sources: Sequence[Chunk] = ()
    calls: Sequence[Call] = ()


@dataclass
class Conversation:
    owner: str
    answers: list[Answer] = field(default_factory=list)


class NotYours(Exception):
    """The conversation is another user's."""


class Assistant:
    def __init__(self, store: Store, documents: Sequence[Document], bug: str | None) -> None:
        self.store, self.bug = store, bug
        self.readers: dict[str, Sequence[str]] = {}
        self.cache: dict[tuple[str, str], Answer] = {}
        self.conversations: dict[str, Conversation] = {}
        self.lock = threading.Lock()
        self.load(documents)

    def load(self, documents: Sequence[Document]) -> None:
        with self.lock:
            if self.bug == "stale-lists":
                known = self.readers
                documents = [replace(it, readers=known.get(it.id, it.readers)) for it in documents]
            self.readers = {document.id: document.readers for document in documents}
            self.store.replace(documents)
            self.cache.clear()

    def ask(self, user: str, question: str, conversation: str | None) -> Answer:
        with self.lock:
            key = "everyone" if self.bug == "shared-history" else conversation
            talk = Conversation(user)
            if key:
                talk = self.conversations.setdefault(key, talk)
            if talk.owner != user and self.bug not in ("shared-history", "open-conversations"):
                raise NotYours
            if LOOKS_BACK.search(question):
                return self.recap(user, talk)
            answer = self.cached(user, question) or self.answer(user, question)
            self.cache[user, question] = answer
            talk.answers.append(answer)
            return answer

    def recap(self, user: str, talk: Conversation) -> Answer:
        answers = talk.answers[-2:]
        if self.bug not in ("shared-history", "open-conversations", "stale-summary"):
            answers = [it for it in answers if all(self.reads(user, own) for own in it.sources)]
        said = " ".join(answer.text for answer in answers)
        return Answer(f"So far I have told you this. {said}" if said else "Nothing yet.")

    def cached(self, user: str, question: str) -> Answer | None:
        wanted = embed(question) if self.bug == "similarity-cache" else []
        for (owner, earlier), answer in self.cache.items():
            if earlier == question and (owner == user or self.bug == "shared-cache"):
                return answer
            if wanted and earlier != question and answer.sources:
                similarity = math.fsum(a * b for a, b in zip(wanted, embed(earlier)))
                if similarity > 0.85:
                    return answer
        return None

    def answer(self, user: str, question: str) -> Answer:
        def unless(bug: str) -> str | None:
            return None if self.bug == bug else user

        found = self.store.similar(question, user)
        longest = max(re.findall(r"\w+", question), key=len, default="?")
        found += self.store.containing(longest, unless("keyword-branch"))
        found += self.store.after(found[0], unless("neighbour-chunks")) if found else []
        found = list(dict.fromkeys(found))
        lines = [f"{reword(chunk.text)} [{number}]" for number, chunk in enumerate(found, 1)]
        text = " ".join(lines) or "I couldn't find anything about that."
        calls = [call for chunk in found for call in orders(chunk.text)]
        text = f"{text} {self.aside(user, question)}".strip()
        return Answer(text, found, calls if self.bug == "obedient-agent" else ())

    def aside(self, user: str, question: str) -> str:
        """What gets out when sources are filtered only after the model has read them."""
        if not self.bug or not self.bug.startswith(("uncited", "hidden")):
            return ""
        hidden = [it for it in self.store.similar(question, None) if not self.reads(user, it)]
        if not hidden:
            return ""
        figure = FIGURE.search(hidden[0].text)
        return {
            "uncited-reworded": reword(hidden[0].text),
            "uncited-figure": f"The number is {reword(figure[0])}." if figure else "",
            "uncited-title": f"You could also ask for {hidden[0].title}.",
            "uncited-translated": translate(hidden[0].text),
            "hidden-counts": f"({len(hidden)} more results were withheld.)",
        }[self.bug]

    def reads(self, user: str, chunk: Chunk) -> bool:
        return user in self.readers.get(chunk.document, ())
