"""Snowball stems, from any thread."""

import threading

import Stemmer

_local = threading.local()


def stems_of(words: list[str], language: str = "en") -> list[str]:
    if not hasattr(_local, language):  # A stemmer cannot be shared between threads.
        # Every thread's stemmer of every language would have a cache of its own, of about 2 MB.
        setattr(_local, language, Stemmer.Stemmer(language, 10_000 if language == "en" else 0))
    stems: list[str] = getattr(_local, language).stemWords(words)
    return stems
