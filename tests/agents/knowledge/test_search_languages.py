"""Search reads each article by the rules of its own language."""

from pathlib import Path

import pytest

from agents.knowledge.search import subjects
from agents.knowledge.search.words import GOOD_SCORE, Entry, WordIndex, answering_articles
from agents.models import Article
from chatsite.lib.languages import language_of
from tests.support.clients.commands import found
from tests.support.fakes.models import calls, says

ARTICLES = {
    "en": [
        "Our policy\nYou can send goods back within 30 days, unworn and in their box, with the tags still attached and "
        "the slip inside. We do not offer exchanges. Sale goods are final, as are earrings and swimwear.",
        "Contact\nReach us by phone on weekdays.",
        "Tracking\nHave your order number ready.",
    ],
    "de": ["Lieferung\nDie Versandkosten sind 4 Euro.", "Umtausch\nSie können Bücher mit der Rechnung zurückgeben."],
    "fr": ["Livraison\nNous expédions les journaux sous deux jours.", "Retours\nVous êtes remboursé par virement."],
    "es": ["Envíos\nEntregamos los pedidos en dos días.", "Cambios\nLas devoluciones son gratuitas para los socios."],
    "it": ["Consegna\nSpediamo gli ordini in due giorni.", "Resi\nIl cliente viene rimborsato con un bonifico."],
    "nl": ["Levering\nWij bezorgen de pakketten binnen twee dagen.", "Geld\nJe kunt met een cadeaubon betalen."],
    "ko": [
        "배송 안내\n배송비는 3,000원이며 제주도는 추가 요금이 있습니다.",
        "반품 안내\n환불은 영업일 기준 3일이 걸립니다.",
    ],
    "he": ["מידע\nהמשלוחים מגיעים תוך שלושה ימים.", "מדיניות\nאפשר לשלם בכרטיס ולקבל החזר."],
    "ar": ["معلومات\nيتم التوصيل بالبريد خلال يومين.", "سياسة\nيمكنك الدفع بالبطاقات والاسترجاع مجاني."],
}


FILLING = " Our team in Leipzig packs each parcel with care, from Monday to Friday, in paper and cardboard." * 3
SHORT = [f"Part {number}\nIt is made of steel." for number in range(6)]


def entries_of(texts):
    return [Entry(place, language_of(text), *text.split("\n")) for place, text in enumerate(texts)]


def answers(texts, question):
    matches = WordIndex(entries_of(texts)).matches(question)
    is_good = (matches.scores >= GOOD_SCORE) | matches.has_the_words
    return {text for text, good in zip(texts, is_good, strict=True) if good}


@pytest.mark.parametrize("language", ARTICLES)
def test_an_articles_language_is_worked_out(language):
    assert set(map(language_of, ARTICLES[language])) == {language}


@pytest.mark.parametrize(
    "text", ["", "SKU 12, 14, 16", "Доставка і повернення товарів", "https://x.example/de/der-die"]
)
def test_a_text_that_does_not_tell_has_no_language(text):
    assert language_of(text) == ""


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Opening hours\nMon-Fri 9-5"),
        ("en", "Opening hours\nMon to Fri, 9 to 5"),
        ("en", "Los Angeles store\n12 Main St"),
        ("de", "Kontakt\nPer E-Mail oder Telefon"),
    ],
)
def test_a_stray_word_does_not_give_a_short_article_another_language(language, text):
    assert language_of(text) in ("", language)


@pytest.mark.parametrize(
    ("language", "question", "place"),
    [
        ("en", "exchange", 0),
        ("en", "phone number", 1),
        ("en", "what is your company phone number", 1),
        ("de", "Buch", 1),
        ("de", "Was kostet der Versand?", 0),
        ("de", "Rechnungskopie", 1),
        ("fr", "journal", 0),
        ("fr", "Comment obtenir un remboursement ?", 1),
        ("es", "entregar", 0),
        ("es", "devolucion", 1),
        ("it", "spedire", 0),
        ("it", "rimborsi", 1),
        ("nl", "pakket", 0),
        ("nl", "betaal", 1),
        ("ko", "환불", 1),
        ("ko", "환불이 되나요", 1),
        ("ko", "배송비 얼마예요", 0),
        ("ko", "제주도", 0),
        ("he", "משלוח", 0),
        ("he", "כַּרְטִיס", 1),
        ("he", "מה עם ההחזרים", 1),
        ("ar", "بريد", 0),
        ("ar", "البطاقة", 1),
        ("ar", "إسترجاع", 1),
    ],
)
def test_another_form_of_a_word_is_found(language, question, place):
    own = ARTICLES[language]
    assert own[place] in answers(own, question)
    assert own[place] in answers([text for texts in ARTICLES.values() for text in texts], question)


@pytest.mark.parametrize(
    "question", ["Do you have unicycles?", "Haben Sie die Einräder?", "자전거 있나요", "יש אופניים"]
)
def test_an_unanswered_question_finds_nothing(question):
    assert answers([text for texts in ARTICLES.values() for text in texts], question) == set()


@pytest.mark.parametrize("question", ["job openings", "wholesale orders", "Do you have a free catalogue?"])
def test_a_word_that_several_articles_have_does_not_answer_half_a_question(question):
    texts = [f"{title}\nOpen orders are free to change.{FILLING}" for title in ("Changes", "Payment")]
    assert answers(texts + SHORT, question) == set()


@pytest.mark.parametrize("question", ["phone number", "telephone number", "email address", "e-mail address"])
@pytest.mark.parametrize("ways", ["telephone or e-mail", "phone or email"])
def test_a_general_word_need_not_be_in_the_articles(question, ways):
    texts = [f"{title}\nAsk us by {ways}.{FILLING}" for title in ("Questions", "Complaints")]
    assert answers(texts + SHORT, question) == set(texts)


def test_half_a_question_closes_no_gap():
    entries = entries_of([f"Showroom\nIt opens at nine, and has a phone.{FILLING}", *SHORT])
    assert answering_articles(entries, ["job openings", "When do you open?", "phone number"]) == [set(), {0}, {0}]


def test_a_large_help_centre_keeps_the_only_match_of_a_keyword():
    texts = [*ARTICLES["en"], *(f"Part {number}\nIt is made of steel." for number in range(30))]
    assert answers(texts, "exchange") == {texts[0]}
    assert answers(texts, "exchange unicycle saddles") == set()


def test_the_owners_choice_of_language_counts(shop):
    article = Article.objects.create(tenant=shop.tenant, title="Journaux", body="Chevaux")
    assert found("cheval") == []
    article.language = "fr"
    article.save()
    assert found("cheval") == ["Journaux"]


@pytest.mark.postgresql
def test_the_model_is_told_the_languages_of_its_own_published_articles(shop, other_shop, alice, model):
    def instructions():
        model.will(calls("search_help_center", query="Versand"), says("Ok"))
        alice.ask()
        return model.requests[-1].messages[0].text

    assert "is written in" not in instructions()
    for language, tenant, is_published in [("de", shop, True), ("fr", shop, False), ("es", other_shop, True)]:
        title, body = ARTICLES[language][0].split("\n")
        Article.objects.create(tenant=tenant.tenant, title=title, body=body, is_published=is_published)
    assert "The help centre is written in German. " in instructions()
    assert model.tool_result()["passages"][0]["title"] == "Lieferung"


@pytest.mark.parametrize(
    ("language", "question", "place"),
    [
        ("en", "Can I swap these for a bigger pair?", 0),
        ("en", "How do I talk to a human?", 1),
        ("de", "Wie hoch ist das Porto?", 0),
        ("de", "Retourenschein", 1),
        ("fr", "Je veux récupérer mon argent", 1),
        ("es", "¿Cuándo llega?", 0),
        ("it", "Rivoglio i miei soldi", 1),
        ("nl", "verzendkosten", 0),
        ("nl", "Can I pay with a gift card?", 1),
        ("it", "Erstattung", 1),
    ],
)
def test_an_article_is_found_by_its_subject_in_other_words_or_another_language(language, question, place):
    assert ARTICLES[language][place] in answers(ARTICLES[language], question)


def test_every_language_has_words_for_the_same_subjects():
    files = Path(subjects.__file__).with_name("vocabulary").iterdir()
    [names] = {tuple(line.partition(": ")[0] for line in path.read_text("utf-8").splitlines()) for path in files}
    assert "refund" in names
