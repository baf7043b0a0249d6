"""Makes a write from a staff member's browser safe to repeat, as after a double click or a lost response."""

from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from chatsite.tenants.jobs.tasks import task
from chatsite.tenants.models import Submission

REMEMBERED_FOR = timedelta(days=30)


def digest(*parts: object) -> str:
    """Hash the parts with the secret key, since a form may hold a password."""
    return salted_hmac("chatsite.submission", repr(parts), algorithm="sha256").hexdigest()


def begin(key: str, content: str = "") -> tuple[Submission, bool]:
    """Record a submission, and return it with whether it is the first.

    Call it in the write's transaction. A repeat waits until the first has ended.
    """
    return Submission.objects.get_or_create(key=key, defaults={"content": content})


def was_carried_out(key: str) -> bool:
    return Submission.objects.filter(key=key).exists()


@task("forget_submissions", every=timedelta(hours=6))
def forget_submissions() -> None:
    Submission.objects.filter(created_at__lt=timezone.now() - REMEMBERED_FOR).delete()
