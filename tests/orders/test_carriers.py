import tomllib
from urllib.parse import urlsplit

import pytest

from orders.calculations.tracking import tracking_url
from orders.data import ShipmentData
from orders.data.checks import is_link
from tests.support.processes.site import ROOT


def test_every_name_leads_to_its_own_page():
    for page, names in tomllib.loads((ROOT / "orders/calculations/carriers.toml").read_text()).items():
        for name in names:
            link = tracking_url(ShipmentData(name, "AB123456"))
            assert (link or "") == page.replace("{number}", "AB123456"), name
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
