"""The owner is told when an article and a rule give different figures. The sentences are model-written."""

from decimal import Decimal

import pytest

from agents.models import Article
from chatsite.tenants.jobs import alerts
from chatsite.tenants.scope import tenant_scope
from orders.admin.contradictions.figures import figures_in
from orders.demo import add_demo_articles, add_demo_rules
from orders.models import ShopRules
from tests.support.clients.staff import admin_client, staff_user


@pytest.mark.parametrize(
    ("language", "text", "rule", "value"),
    [
        ("en", "You can return goods within **45 days** of delivery for a full refund.", "return_days", 45),
        ("en", "Items with their labels can be returned within 21 days.", "return_days", 21),
        ("de", "Artikel mit Etikett tauschen wir innerhalb von 35 Tagen um.", "exchange_days", 35),
        ("en", "We have a 60-day return policy.", "return_days", 60),
        ("en", "You have two weeks to exchange an item.", "exchange_days", 14),
        ("en", "A return label costs $4.95, which is taken off the refund.", "return_fee", "4.95"),
        ("en", "Returns are free.", "return_fee", 0),
        ("en", "There is a 15% restocking fee.", "restocking_percent", 15),
        ("de", "Sie können Artikel innerhalb von 14 Tagen zurückgeben.", "return_days", 14),
        ("de", "Die Rücksendekosten betragen 3,90 €.", "return_fee", "3.90"),
        ("de", "Der Umtausch ist kostenlos.", "exchange_fee", 0),
        ("fr", "Vous disposez de trente jours pour retourner un article.", "return_days", 30),
        ("fr", "Les frais de retour sont de 5 euros.", "return_fee", 5),
        ("es", "Tienes 15 días naturales para devolver tu pedido.", "return_days", 15),
        ("es", "Cada cambio cuesta 2,50 €.", "exchange_fee", "2.50"),
        ("it", "Puoi effettuare il reso entro 60 giorni.", "return_days", 60),
        ("it", "Il reso costa € 6,00.", "return_fee", 6),
        ("nl", "Je kunt binnen 100 dagen ruilen.", "exchange_days", 100),
        ("nl", "De retourkosten zijn € 2,95.", "return_fee", "2.95"),
        ("en", "Unworn items may be sent back for up to 45 days.", "return_days", 45),
        ("es", "Puedes devolver cualquier artículo en 45 días.", "return_days", 45),
        ("en", "You've got 45 days from delivery to send it back.", "return_days", 45),
        ("en", "Return shipping costs $6.", "return_fee", 6),
        ("de", "Für das Retourenlabel ziehen wir 6 € von der Erstattung ab.", "return_fee", 6),
        ("de", "Die Versandkosten für eine Retoure betragen 6 €.", "return_fee", 6),
        ("es", "Los gastos de envío de la devolución son 6 €.", "return_fee", 6),
        ("nl", "Je hebt 45 dagen om te retourneren.", "return_days", 45),
    ],
)
def test_a_figure_is_read(language, text, rule, value):
    assert [(each.rules, each.least) for each in figures_in(text, language)] == [((rule,), Decimal(value))]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "We refund a return within 5 days."),
        ("en", "Returns are processed within 10 days."),
        ("en", "Returns reach us within 3-5 days, or within 7 business days."),
        ("en", "Faulty goods can be returned within 90 days."),
        ("en", "Can I return something within 90 days?"),
        ("en", "Returns are free on orders over $50."),
        ("en", "We do not offer free returns."),
        ("en", "Delivery costs $5.95 and is within 4 days."),
        ("de", "Wir erstatten den Betrag innerhalb von 14 Tagen nach der Rücksendung."),
        ("de", "Das gesetzliche Widerrufsrecht erlaubt die Rückgabe binnen 14 Tagen."),
        ("fr", "Les retours sont traités sous 5 jours."),
        ("es", "Te devolvemos el dinero en un plazo de 14 días."),
        ("it", "Il rimborso del reso avviene entro 14 giorni."),
        ("nl", "We verwerken je retour binnen 5 dagen."),
        ("en", "Most returns show on your statement within 10 days."),
        ("en", "Contact us if your exchange has not come within 14 days."),
        ("en", "Refused parcels incur a $15 return charge."),
        ("de", "Den Umtauschartikel liefern wir innerhalb von 5 Tagen."),
        ("fr", "Vous recevrez votre échange sous 5 jours."),
        ("es", "Confirmamos tu devolución por correo dentro de 2 días."),
        ("it", "Riceverai il cambio entro 5 giorni."),
        ("nl", "Retouren worden binnen 14 dagen terugbetaald."),
        ("en", "We return your call within 2 days."),
        ("en", "Delivery costs $5 and returns are easy."),
        ("en", "The original shipping fee of $7 is not refunded when you return an order."),
        ("en", "Exchange rates are updated within 2 days."),
        ("de", "Deine Retoure wird innerhalb von 5 Tagen geprüft."),
        ("de", "Pakete, die nicht innerhalb von 7 Tagen abgeholt werden, gehen als Retoure an uns zurück."),
        ("de", "Die Versandkosten von 4,90 € werden bei einer Rückgabe nicht erstattet."),
        ("fr", "Un colis non retiré sous 10 jours nous est retourné."),
        ("fr", "Les frais de livraison de 4,90 € ne sont pas remboursés en cas de retour."),
        ("fr", "Nous vous ferons un retour sous 2 jours."),
        ("fr", "L'article sera de retour en stock sous 3 semaines."),
        ("es", "Los paquetes no recogidos en un plazo de 10 días se devuelven al almacén."),
        ("es", "Los gastos de envío de 4,90 € no se reembolsan en caso de devolución."),
        ("es", "Puedes cambiar la fecha de entrega hasta 2 días antes."),
        ("it", "Il reso viene controllato entro 5 giorni."),
        ("it", "Le spese di spedizione di 4,90 € non sono rimborsate in caso di reso."),
        ("it", "Ti restituiamo l'importo entro 14 giorni."),
        ("nl", "Pakketten die niet binnen 7 dagen zijn opgehaald, gaan retour."),
        ("nl", "De verzendkosten van € 4,95 krijg je bij een retour niet terug."),
    ],
)
def test_another_kind_of_figure_is_passed_over(language, text):
    assert figures_in(text, language) == []


def told(shop):
    alerts.review(shop.tenant.pk)
    return [alert.text for alert in alerts.open_alerts().filter(tenant=shop.tenant, key__startswith="articles:")]


@pytest.mark.postgresql
def test_the_owner_is_told_until_the_article_or_the_rule_changes(shop, other_shop, site):
    article = Article.objects.create(tenant=shop.tenant, title="Returns", body="You can return it within 45 days.")
    [text] = told(shop)
    assert "is 30 days, but the article “Returns” says “45 days”" in text and told(other_shop) == []
    assert text in admin_client(site, staff_user("olga", shop)).get("/admin/").text
    shop.set(ShopRules, return_days=45)
    assert told(shop) == []
    article.body = "You can return it within 14 days."
    article.save()
    assert "“14 days”" in told(shop)[0]
    Article.objects.update(is_published=False)
    assert told(shop) == []


@pytest.mark.parametrize(
    "body",
    [
        "You can return it within one month.",
        "You can return it within 30 days. Return electronics within 14 days.",
        "A return costs £3.",
        "Ask us. <!-- You can return it within 45 days. -->",
    ],
)
def test_what_may_agree_with_the_rules_raises_no_alarm(shop, body):
    shop.set(ShopRules, fee_currency="EUR")
    Article.objects.create(tenant=shop.tenant, title="Returns", body=body)
    assert told(shop) == []


def test_the_demo_shop_agrees_with_itself(shop):
    with tenant_scope(shop.tenant.pk):
        add_demo_rules()
        add_demo_articles()
    assert told(shop) == []


@pytest.mark.parametrize(
    ("title", "text", "days"),
    [
        ("Returns and refunds", "You have 45 days from delivery.", [45]),
        ("FAQ", "## How long do I have to return something?\n\n45 days.", [45]),
        ("FAQ", "**Can I return it?** Yes, for 45 days. We have 20 days of sales a year.", [45]),
        ("Shipping and returns", "You have your parcel within 21 days of purchase.", []),
        (
            "Returns",
            "## Faulty items\n\nYou can return them for 90 days.\n\n## Others\n\nReturn them in 45 days.",
            [45],
        ),
        ("International orders", "## Sending back\n\nYou can return it within 60 days.", []),
    ],
)
def test_a_sentence_is_read_under_its_headings(title, text, days):
    assert [each.least for each in figures_in(text, "en", title)] == days


@pytest.mark.parametrize(
    ("language", "text", "days"),
    [
        ("en", "We refund anything returned within 45 days.", [45]),
        ("en", "Returns must reach us 21 days after delivery at the latest.", [21]),
        ("en", "You have 7 days to return it.", [7]),
        ("fr", "Retours sous 60 jours.", [60]),
        ("fr", "Votre retour peut mettre 5 jours à nous parvenir.", []),
        ("de", "Deine Retoure kann 5 Tage unterwegs sein.", []),
    ],
)
def test_a_short_period_needs_clearer_words_than_a_long_one(language, text, days):
    assert [each.least for each in figures_in(text, language)] == days
