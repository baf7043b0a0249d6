"""The `check_model` command: tests streaming and tool calling on the configured models."""

import asyncio
from typing import Any

from django.core.management import CommandError, CommandParser

from agents.assembly import line_up, operator_models
from agents.core import ModelMisconfigured, ModelSpec
from agents.models import AgentConfig
from agents.probe import probe
from chatsite.tenants.management.base import SiteCommand, find_tenant
from chatsite.tenants.scope import tenant_scope
from chatsite.web import outbound


class Command(SiteCommand):
    help = "Try a model and its fallbacks, and say whether streaming and tool calling work."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", help="try this tenant's models, not those set in the environment")

    def handle(self, *, tenant: str | None, **options: Any) -> None:
        tenant_id = find_tenant(tenant).pk if tenant else None
        if tenant_id:
            with tenant_scope(tenant_id):
                specs, faults = line_up(AgentConfig.objects.filter(is_default=True).first() or AgentConfig())
            causes = [fault.text for fault in faults]
        else:
            try:
                specs, causes = operator_models(), []
            except ModelMisconfigured as error:
                specs, causes = [], [str(error)]
        if not specs:
            raise CommandError(f"The settings cannot work. {' '.join(causes)}")
        for cause in causes:
            self.stdout.write(f"{self.style.ERROR('FAIL')} {cause}")
        if not asyncio.run(self._try(specs, tenant_id)) or causes:
            raise CommandError("Not everything works.")

    async def _try(self, specs: list[ModelSpec], tenant_id: int | None) -> bool:
        all_work = True
        for spec in specs:
            self.stdout.write(f"{spec.model or '(no model)'} through {spec.provider}")
            for finding in await probe(spec, tenant_id):
                mark = self.style.SUCCESS("ok  ") if finding.works else self.style.ERROR("FAIL")
                self.stdout.write(f"  {mark} {finding.text}")
                all_work &= finding.works
        await outbound.close_connections()
        return all_work
