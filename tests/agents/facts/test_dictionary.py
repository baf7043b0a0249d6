import pytest

from agents.facts.reading import dictionary
from agents.facts.reading.dictionary import meaning_of, sections, with_broader
from agents.facts.reading.lexicon import phrase_files


@pytest.mark.parametrize(
    ("word", "language", "headword"),
    [
        ("sweaters", "en", "jumper"),
        ("jacken", "de", "jacket"),
        ("théières", "fr", "teapot"),
        ("zapatos", "es", "shoe"),
        ("guanti", "it", "glove"),
        ("sokken", "nl", "sock"),
        ("kettle", "it", "kettle"),
    ],
)
def test_a_word_is_found_in_any_form(word, language, headword):
    assert headword in meaning_of(word, language).main


def test_a_compound_is_what_its_last_part_says():
    meaning = meaning_of("ledergürtel", "de")
    assert "belt" in meaning.main and "leather" in meaning.every - meaning.main


def test_an_unknown_name_matches_itself_in_any_language():
    assert meaning_of("zorvax", "de").main == meaning_of("zorvax", "fr").main != meaning_of("quillo", "fr").main


def test_a_headword_is_also_what_is_broader():
    assert with_broader(["navy", "stool"]) >= {"navy", "blue", "stool", "furniture"}


def test_every_translation_is_of_an_english_headword():
    languages = {path.stem for path in phrase_files(".words")} - {"en"}
    assert languages == {"de", "es", "fr", "it", "nl"}
    assert {word for each in languages for _, word, _ in dictionary._lines(each)} - sections().keys() == set()


@pytest.fixture
def own_words(tmp_path, monkeypatch):
    def forget():
        for cached in (sections, dictionary._index, dictionary._broader, dictionary.kind_of, meaning_of):
            cached.cache_clear()

    path, built_in = tmp_path / "en.words", phrase_files(".words")
    monkeypatch.setattr(dictionary, "phrase_files", lambda suffix: [*built_in, path])
    forget()
    yield path
    forget()


def test_an_apps_own_words_are_read_as_people_save_them(own_words):
    text = "mug: tankard\r\n[goods] # Ours.\r\nzorb # Sold in red.\r\n  \r\n  # More soon.\r\nquillo: quilla\r\n"
    own_words.write_text(text, encoding="utf-8-sig", newline="")
    kinds = {word: meaning_of(word, "en").kinds for word in ("zorb", "quilla", "tankard", "red")}
    assert kinds == {"zorb": {"goods"}, "quilla": {"goods"}, "tankard": {"goods"}, "red": {"colours"}}
