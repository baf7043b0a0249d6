import pytest
from django.core.management import CommandError

from chatsite.tenants.models import Tenant
from conversations.console.checklist import steps_to_go_live
from tests.support.clients.admin import url
from tests.support.clients.commands import manage
from tests.support.clients.pages import Page
from tests.support.clients.staff import admin_client, staff_user


def has_chosen(tenant):
    return next(step.is_done for step in steps_to_go_live(tenant.pk) if "time zone" in step.text)


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Etc/UTC"])
def test_an_owner_chooses_the_zone_and_the_checklist_notices(shop, other_shop, zone):
    page = Page(admin_client(shop.base_url, staff_user("sam", shop)), url(Tenant, shop.tenant.pk, "change"))
    assert "valid choice" in page.send(time_zone="Mars/Olympus").text and not has_chosen(shop.tenant)
    assert "changed successfully" in page.send(time_zone=zone).text
    assert has_chosen(shop.tenant) and not has_chosen(other_shop.tenant)


def test_a_zone_with_an_older_name_stays(site):
    manage("create_tenant", "acme", "--time-zone", "US/Eastern")
    tenant = Tenant.objects.get(slug="acme")
    page = Page(admin_client(site, staff_user("root", is_superuser=True)), url(Tenant, tenant.pk, "change"))
    assert "changed successfully" in page.send(name="Acme Ltd").text
    assert Tenant.objects.get(slug="acme").time_zone == "US/Eastern"


def test_create_tenant_refuses_an_unknown_zone(site):
    with pytest.raises(CommandError, match="not a time zone"):
        manage("create_tenant", "acme", "--time-zone", "Berlin")
    assert not Tenant.objects.filter(slug="acme").exists()
