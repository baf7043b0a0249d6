import asyncio
from typing import Any

from django.core.management import CommandError, CommandParser

from agents.assembly import models_of, operator_models
from agents.core import ModelMisconfigured, ModelSpec
from agents.models import AgentConfig
from agents.probe import probe
from chatsite.tenants import outbound
from chatsite.tenants.commands import SiteCommand, find_tenant
from chatsite.tenants.scope import tenant_scope


class Command(SiteCommand):
    help = "Try a model and its fallbacks, and say whether streaming and tool calling work."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", help="try this tenant's models, not those set in the environment")

    def handle(self, *, tenant: str | None, **options: Any) -> None:
        try:
            if tenant:
                with tenant_scope(find_tenant(tenant).pk):
                    specs = models_of(AgentConfig.objects.filter(is_default=True).first() or AgentConfig())
            else:
                specs = operator_models()
        except ModelMisconfigured as error:
            raise CommandError(f"The settings cannot work. {error}") from None
        if not asyncio.run(self._try(specs)):
            raise CommandError("Not everything works.")

    async def _try(self, specs: list[ModelSpec]) -> bool:
        all_work = True
        for spec in specs:
            self.stdout.write(f"{spec.model or '(no model)'} through {spec.provider}")
            for finding in await probe(spec):
                mark = self.style.SUCCESS("ok  ") if finding.works else self.style.ERROR("FAIL")
                self.stdout.write(f"  {mark} {finding.text}")
                all_work &= finding.works
        await outbound.close_connections()
        return all_work
