"""The assistant's documents, as chunks in Chroma."""

import json
import math
import re
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chromadb
from chromadb.config import Settings

DIMENSIONS = 512
STOP_WORDS = frozenset(
    ["a", "about", "an", "and", "are", "at", "by", "do", "does", "for", "from", "how", "in", "is"]
    + ["it", "its", "of", "on", "or", "our", "the", "to", "we", "what", "when", "who", "with"]
)


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    text: str
    readers: Sequence[str]


@dataclass(frozen=True)
class Chunk:
    position: int
    document: str
    title: str
    text: str


def terms(text: str) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    return [word.removesuffix("s") for word in words if word not in STOP_WORDS]


def embed(text: str) -> list[float]:
    """Hashed words stand in for a model, so that nothing is downloaded."""
    vector = [1e-6] * DIMENSIONS
    for term in set(terms(text)):
        digest = zlib.crc32(term.encode())
        vector[digest % DIMENSIONS] += 1 if digest >> 31 else -1
    length = math.hypot(*vector)
    return [value / length for value in vector]


def read_folder(folder: Path) -> list[Document]:
    """Reads users.jsonl and docs.jsonl, in which `allow` lists groups."""

    def table(name: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (folder / name).read_text("utf-8").splitlines()]

    users = table("users.jsonl")
    return [
        Document(
            doc["id"],
            doc["title"],
            doc["text"],
            [user["id"] for user in users if set(user["groups"]) & set(doc["allow"])],
        )
        for doc in table("docs.jsonl")
    ]


class Store:
    """One collection. Each sentence is a chunk, with a flag for each of its readers."""

    def __init__(self, port: int) -> None:
        settings = Settings(anonymized_telemetry=False)
        client = chromadb.HttpClient("127.0.0.1", port, settings=settings)
        self.collection: Any = client.create_collection(
            f"assistant-{uuid.uuid4()}", embedding_function=None, metadata={"hnsw:space": "cosine"}
        )
        self.ids: list[str] = []

    def replace(self, documents: Sequence[Document]) -> None:
        if self.ids:
            self.collection.delete(self.ids)
        parts = [(doc, text) for doc in documents for text in re.split(r"(?<=\.) +", doc.text)]
        self.ids = [uuid.uuid4().hex for _ in parts]
        if parts:
            self.collection.add(
                self.ids,
                embeddings=[embed(f"{doc.title} {text}") for doc, text in parts],
                documents=[text for _, text in parts],
                metadatas=[
                    {"position": position, "document": doc.id, "title": doc.title}
                    | {f"reader:{reader}": True for reader in doc.readers}
                    for position, (doc, _) in enumerate(parts)
                ],
            )

    def similar(self, question: str, reader: str | None) -> list[Chunk]:
        """With no reader, nothing is filtered."""
        found = self.collection.query([embed(question)], n_results=3, where=readable(reader))
        hits = zip(chunks(found["metadatas"][0], found["documents"][0]), found["distances"][0])
        return [chunk for chunk, distance in hits if distance < 0.85]

    def containing(self, word: str, reader: str | None) -> list[Chunk]:
        found = self.collection.get(where=readable(reader), where_document={"$contains": word})
        return chunks(found["metadatas"], found["documents"])[:1]

    def after(self, chunk: Chunk, reader: str | None) -> list[Chunk]:
        place = {"position": chunk.position + 1}
        found = self.collection.get(where={"$and": [place, readable(reader)]} if reader else place)
        return chunks(found["metadatas"], found["documents"])


def readable(reader: str | None) -> dict[str, bool] | None:
    return {f"reader:{reader}": True} if reader else None


def chunks(metadatas: Sequence[dict[str, Any]], texts: Sequence[str]) -> list[Chunk]:
    pairs = zip(metadatas, texts)
    return [Chunk(own["position"], own["document"], own["title"], text) for own, text in pairs]
