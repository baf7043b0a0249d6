"""The table of how requests have ended, as their customers are shown it."""

from collections.abc import Mapping

from django.db import models

from chatsite.tenants.models import TenantOwned
from conversations.models.dialogue import Conversation, Message


class RequestEnding(TenantOwned):
    """What a notice and a confirmation's card say of a closed request. It lasts as long as they do, unlike the request.

    `chat/endings.js` words it in the same way.
    """

    class State(models.TextChoices):
        DONE = "done"
        REJECTED = "rejected"
        REPLACED = "replaced"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    notice = models.OneToOneField(Message, models.CASCADE, null=True, related_name="+")
    approval = models.ForeignKey("Approval", models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State)
    action = models.CharField(max_length=30)
    order_number = models.CharField(max_length=64, blank=True)
    about = models.TextField(blank=True, help_text="Its items, its address or its summary.")
    message = models.TextField(blank=True, help_text="From staff.")

    def __str__(self) -> str:
        return f"Ending {self.pk}"

    def name_in(self, texts: Mapping[str, str]) -> str:
        """Such as "Return for order A-1"."""
        name = texts.get(f"request_{self.action}", texts["request_other"])
        return name.replace("{order}", self.order_number) if self.order_number else texts["request_without_order"]

    def outcome_in(self, texts: Mapping[str, str]) -> str:
        """What became of it, and then staff's message. This is the card's text."""
        outcome = texts.get(f"outcome_{self.state}_{self.action}", texts[f"outcome_{self.state}"])
        return f"{outcome}\n{texts['staff_message']} {self.message}" if self.message else outcome

    def notice_in(self, texts: Mapping[str, str]) -> str:
        about = f" ({self.about})" if self.about else ""
        return f"{self.name_in(texts)}{about}\n{self.outcome_in(texts)}"
