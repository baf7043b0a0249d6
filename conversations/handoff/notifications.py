"""Tells staff that a customer is waiting, and a customer who has left that staff replied."""

import asyncio
from typing import Any

import httpx
from django.db import connections
from django.db.models.signals import post_delete, pre_save
from django.dispatch import receiver
from django.urls import reverse

from chatsite.lib.sealing import UnreadableSecret
from chatsite.lib.text import entries
from chatsite.lib.texts import Text
from chatsite.tenants.jobs import alerts, mail
from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import Role, Tenant
from chatsite.tenants.scope import tenant_scope
from chatsite.web import outbound
from chatsite.web.signing import post_signed
from chatsite.web.site import site_url
from conversations.models import Handoff, HandoffSettings, Message

WEBHOOK_SECONDS = 10
WEBHOOK_RETRIES = {"retries": 12, "retry_delay": 5}


def call_staff(handoff: Handoff, settings: HandoffSettings) -> None:
    """Notify staff by mail and webhook. The mail quotes nothing, since an erasure cannot reach mailboxes."""
    subject = f"{handoff.tenant}: a customer is waiting for a person"
    mail_staff(settings, subject, f"{handoff.get_reason_display()}.\n\n{_inbox_url(handoff)}\n")
    if settings.webhook_url:
        post_webhook(handoff.pk)


def mail_staff(settings: HandoffSettings, subject: str, body: str) -> None:
    mail.send(entries(settings.notify_emails) or mail.staff_addresses(Role.SUPPORT), subject, body)


def forward_reply(handoff: Handoff, reply: Message) -> None:
    """Mail a staff reply to the customer, if they left an address."""
    if handoff.contact_email:
        language = handoff.conversation.language
        subject = Text("handoff.mail_subject", shop=handoff.tenant).in_language(language)
        closing = Text("request_mail_closing").in_language(language)
        body = f"{reply.text}\n\n{reply.author}, {handoff.tenant}\n\n{closing}\n"
        mail.send([handoff.contact_email], subject, body, handoff.conversation.customer_id)


@task("post_handoff_webhook", **WEBHOOK_RETRIES)
def post_webhook(handoff_id: int) -> None:
    handoff = Handoff.objects.select_related("tenant", "conversation__customer").filter(pk=handoff_id).first()
    if handoff:
        data = {
            "tenant": handoff.tenant.slug,
            "conversationId": handoff.conversation_id,
            "customerId": handoff.conversation.customer.external_id,
            "reason": handoff.reason,
            "url": _inbox_url(handoff),
        }
        event = {"type": "handoff.requested", "timestamp": handoff.created_at, "data": data}
        post_event(handoff.tenant, f"handoff-{handoff.conversation_id}-{handoff.pk}", event)


def post_event(tenant: Tenant, message_id: str, event: dict[str, Any]) -> None:
    """Post to the tenant's webhook, if it still has one. Call it from a job: it raises to be tried again."""
    if (settings := HandoffSettings.objects.filter(tenant=tenant).exclude(webhook_url="").first()) is None:
        return
    connections.close_all()
    if fault := asyncio.run(_post(settings, message_id, event)):
        text = f"The handoff webhook {fault}. Each call is tried again for about 6 hours."
        alerts.failing(tenant.pk, "webhook", text, "admin:conversations_handoffsettings_changelist")
        raise OSError(f"The webhook of tenant {tenant.slug} {fault}.")
    alerts.working(tenant.pk, "webhook")


@receiver([pre_save, post_delete], sender=HandoffSettings)
def _forget_a_replaced_webhook(instance: HandoffSettings, **signal: Any) -> None:
    """End the webhook's alert when its URL changes, since the old one will never be called again."""
    with tenant_scope(instance.tenant_id):
        if not HandoffSettings.objects.filter(webhook_url=instance.webhook_url).exists():
            alerts.end(instance.tenant_id, "webhook")


async def _post(settings: HandoffSettings, message_id: str, event: dict[str, Any]) -> str:
    """Return what went wrong, if anything did."""
    try:
        async with asyncio.timeout(WEBHOOK_SECONDS):
            response = await post_signed(settings.webhook_url, settings.secret, message_id, event)
    except TimeoutError:
        return f"gave no answer within {WEBHOOK_SECONDS} s"
    except httpx.HTTPError as error:
        return f"cannot be reached ({error})"
    except UnreadableSecret:
        return "cannot be signed, since its secret was encrypted under another SECRET_KEY"
    finally:
        await outbound.close_connections()
    return "" if response.is_success else f"answered with status {response.status_code}"


def _inbox_url(handoff: Handoff) -> str:
    return site_url(f"{reverse('admin:conversations_handoff_changelist')}?open={handoff.conversation_id}")
