"""Works out which language a text is in, from its script and its commonest words. It loads no model."""

import re
from collections import Counter

SAMPLE_CHARACTERS = 4000

NAMES = {
    "ar": "Arabic",
    "zh": "Chinese",
    "da": "Danish",
    "nl": "Dutch",
    "en": "English",
    "fi": "Finnish",
    "fr": "French",
    "de": "German",
    "el": "Greek",
    "he": "Hebrew",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "no": "Norwegian",
    "pl": "Polish",
    "pt": "Portuguese",
    "ru": "Russian",
    "es": "Spanish",
    "sv": "Swedish",
    "th": "Thai",
    "tr": "Turkish",
}

_SCRIPTS = {
    "ar": re.compile("[\u0620-\u064a]"),
    "el": re.compile("[\u0386-\u03ce]"),
    "he": re.compile("[\u05d0-\u05ea]"),
    "ja": re.compile("[\u3040-\u30ff]"),
    "ko": re.compile("[\uac00-\ud7a3]"),
    "ru": re.compile("[\u0410-\u044f]"),
    "th": re.compile("[\u0e00-\u0e7f]"),
    "zh": re.compile("[\u3400-\u9fff]"),
}
_OTHER_SCRIPT = re.compile("[\u0386-\u1dff\u3040-\ud7a3]")
_LETTERS_IN_A_SYLLABLE = {"ja": 3, "ko": 3, "zh": 3}
# Letters of Ukrainian, Serbian, Persian and Urdu, which would otherwise pass for Russian or Arabic.
_OTHER_LETTER = re.compile("[\u0454\u0456\u0457\u0458\u0459\u045a\u06a9\u06af\u06cc]")
_COMMON_WORDS = {
    "en": "the and of to is are you your we our for with can not do does how what when will be have it in on or if my "
    "i a an at by from this that no me was as within days order shipping delivery return returns free",
    "de": "der die das den dem des und ist sind sie ihr ihre wir unsere für mit kann können nicht wie was wann wird "
    "werden ein eine einen es in im auf oder wenn ich meine von zu bei nach ab an innerhalb tage tagen bestellung "
    "versand lieferung rückgabe kostenlos du dein deine",
    "fr": "le la les des du de et est sont vous votre vos nous notre pour avec pas ne un une en dans sur ou si je ma "
    "mon au aux à par que qui comment quel quels il l d on sous jours commande livraison retour retours gratuite",
    "es": "el la los las del de y es son su sus tu para con no un una en o si mi al a por que qué cómo cuánto se lo "
    "puede puedes puedo está más dentro días pedido pedidos envío envíos devolución devoluciones gratis",
    "it": "il la le lo gli i di del della dei e è sono per con non un una in o se mio tuo al a da che come quanto si "
    "l può puoi posso più nel entro giorni ordine spedizione spedizioni consegna reso resi gratuita",
    "nl": "de het een en van is zijn je jouw u uw we wij onze voor met kan kun kunt niet hoe wat wordt worden in op "
    "of als ik mijn te bij naar aan die dat binnen dagen bestelling verzending levering retourneren gratis",
    "pt": "o a os as do da dos das de e é são seu sua para com não um uma em no na ou se meu ao por que como você "
    "pode posso está mais dias pedido encomenda envio entrega devolução grátis",
    "sv": "och att är det den en ett du din vi vår för med kan inte hur vad på av till om jag min har i inom dagar",
    "da": "og at er det den en et du din vi vores for med kan ikke hvordan hvad på af til om jeg min har i inden dage",
    "no": "og å er det den en et du din vi vår for med kan ikke hvordan hva på av til om jeg min har i innen dager",
    "fi": "ja on ei että voit voi tai jos kun ovat myös kanssa sinun miten mitä kuluessa päivän tilaus toimitus",
    "pl": "i w z na się nie jest są do to że dla od lub jak czy możesz oraz po ciągu dni zamówienie dostawa zwrot",
    "tr": "ve bir bu için ile veya da de mi mı değil nasıl olarak sonra kadar içinde gün sipariş kargo iade ücretsiz",
}
_LANGUAGES_OF = {
    word: [language for language, others in _COMMON_WORDS.items() if word in others.split()]
    for word in set(" ".join(_COMMON_WORDS.values()).split())
}
_ADDRESS = re.compile(r"https?://\S+|www\.\S+|@\S+|\]\(\S+|e-mail")
_LATIN_WORD = re.compile("[a-z\u00df-\u024f]+")


def language_of(text: str) -> str:
    """The code of the text's language, or nothing if the text does not tell."""
    sample = _ADDRESS.sub(" ", text[:SAMPLE_CHARACTERS].lower())
    words = _LATIN_WORD.findall(sample)
    if not _OTHER_SCRIPT.search(sample):
        return _by_common_words(words)
    letters = Counter(
        {code: len(script.findall(sample)) * _LETTERS_IN_A_SYLLABLE.get(code, 1) for code, script in _SCRIPTS.items()}
    )
    if letters["ja"]:  # Japanese is written in Chinese characters too.
        letters["ja"] += letters.pop("zh")
    [(language, count)] = letters.most_common(1)
    if count > sum(map(len, words)) / 2:
        return "" if len(_OTHER_LETTER.findall(sample)) > count / 100 else language
    return _by_common_words(words)


def _by_common_words(words: list[str]) -> str:
    votes = dict.fromkeys(_COMMON_WORDS, 0.0)
    common = set(words) & _LANGUAGES_OF.keys()
    for word in common:
        for language in _LANGUAGES_OF[word]:
            votes[language] += 1 / len(_LANGUAGES_OF[word])
    first, second, *_ = sorted(votes, key=votes.__getitem__, reverse=True)
    # One word among several may be a name or an abbreviation, as in "Los Angeles" and "Mon to Fri".
    if len(words) > 3 and sum(first in _LANGUAGES_OF[word] for word in common) < 2:
        return ""
    # A list of names has a stray "de" or "la", which tells nothing.
    least = 1 if len(words) < 20 else 2
    return first if votes[first] >= least and votes[first] > votes[second] else ""
