import tomllib
from urllib.parse import urlsplit

import pytest

from orders.calculations.tracking import tracking_url
from orders.data import AddressData, ShipmentData
from orders.data.checks import is_link
from tests.support.processes.site import ROOT
from tests.support.records.shopping import MUGS


def test_every_name_leads_to_its_own_page():
    for page, names in tomllib.loads((ROOT / "orders/calculations/carriers.toml").read_text())["pages"].items():
        for name in names:
            link = tracking_url(ShipmentData(name, "AB123456"))
            assert (link or "") == page.partition("[")[0].replace("{number}", "AB123456"), name
            assert not link or (is_link(link) and link.startswith("https://") and "AB123456" in link)


@pytest.mark.parametrize(
    ("carrier", "host"),
    [
        ("dpd-uk", "track.dpd.co.uk"),
        ("DPD (DE)", "tracking.dpd.de"),
        ("U.S. Postal Service Priority", "tools.usps.com"),
        ("Couriers Please", "www.couriersplease.com.au"),
        ("DHL Express", "www.dhl.com"),
        ("DPD", None),
        ("Hermes", None),
        ("Correos de México", None),
        ("GLS US", None),
    ],
)
def test_a_name_that_could_be_of_any_country_gets_no_link(carrier, host):
    assert urlsplit(tracking_url(ShipmentData(carrier, "AB123456")) or "").hostname == host


@pytest.mark.parametrize(
    ("carrier", "number", "time_zone", "country", "host"),
    [
        ("DPD", "01234567890123", "Europe/Berlin", "FR", "tracking.dpd.de"),
        ("DPD Next Day", "01234567890123", "Europe/London", None, "track.dpd.co.uk"),
        ("DPD", "01234567890123", "UTC", "PL", "tracktrace.dpd.com.pl"),
        ("DPD France", "01234567890123", "Europe/Berlin", "DE", "trace.dpd.fr"),
        ("DPD Ireland", "01234567890123", "Europe/London", "GB", None),
        ("DPD", "01234567890123", "America/New_York", "US", None),
        ("DHL Express", "1234567890", "Europe/Berlin", "DE", "www.dhl.com"),
        ("Hermes", "H1234567890123456789", "UTC", "GB", "www.myhermes.de"),
        ("Hermes", "H01HYA0011470756", "UTC", "DE", "www.evri.com"),
        ("InPost", "620000111222333444555666", "Europe/Rome", None, "inpost.it"),
        ("InPost", "620000111222333444555666", "UTC", None, None),
        ("BRT", "012345678912", "UTC", None, "vas.brt.it"),
        ("BRT", "EOB01234567890123456", "Europe/Rome", "IT", None),
    ],
)
def test_the_number_or_a_country_decides_between_pages(carrier, number, time_zone, country, host):
    link = tracking_url(ShipmentData(carrier, number), AddressData(country=country), time_zone)
    assert urlsplit(link or "").hostname == host


def test_a_postcode_stays_one_value():
    link = tracking_url(ShipmentData("bpost", "323212345"), AddressData(postcode="10/00"))
    assert link.endswith("?itemCode=323212345&postalCode=10%2F00")


def test_a_look_up_uses_the_address_and_the_time_zone(ann):
    parcels = [{"carrier": "PostNL", "tracking_number": "3SABC123"}, {"carrier": "DPD", "tracking_number": "250123"}]
    ann.tenant.time_zone = "Europe/Paris"
    ann.has_order(MUGS, shipments=parcels, address={"postcode": "1012 AB", "country": "NL"})
    assert [parcel["tracking_url"] for parcel in ann.looks_up()["shipments"]] == [
        "https://jouw.postnl.nl/track-and-trace/3SABC123-NL-1012AB",
        "https://trace.dpd.fr/fr/trace/250123",
    ]
