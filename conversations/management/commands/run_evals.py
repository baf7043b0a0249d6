"""The `run_evals` command: runs suites against models, then reports and stores the results."""

import asyncio
import dataclasses
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
from django.core.management import CommandError, CommandParser
from django.db import transaction

from agents.assembly import models_of, operator_models
from agents.core import ModelMisconfigured, ModelSpec, Profile
from agents.models import AgentConfig, ModelSettings
from agents.providers.routing import provider_for
from agents.registry import providers
from agents.usage.prices import priced
from chatsite.tenants.management.base import SiteCommand, find_tenant, progress_bar
from chatsite.tenants.models import Tenant
from chatsite.tenants.scope import all_tenants, tenant_scope
from conversations.evals import reports
from conversations.evals.cases import Suite
from conversations.evals.results import Results, grouped, regressions
from conversations.evals.runner import Job, Runner
from conversations.evals.suite import BUNDLED, SuiteError, parse_suite, read_suites
from conversations.models import EvalAttempt, EvalCase, EvalRun


class Command(SiteCommand):
    help = "Run eval suites against one or more models, on a sandbox."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "suites", nargs="*", type=Path, help="files or folders; by default the bundled and saved ones"
        )
        parser.add_argument("--tenant", help="use this tenant's agent, model and rules, and keep the results for it")
        parser.add_argument("--agent", help="the agent's slug, if not the default one")
        parser.add_argument("--model", action="append", default=[], help="NAME or PROVIDER:NAME[@ENDPOINT]; repeatable")
        parser.add_argument("--judge", metavar="MODEL", help="the model that grades `judge` expectations")
        parser.add_argument("-k", "--repeat", type=int, default=1, help="attempts at each case")
        parser.add_argument("--concurrency", type=int, default=8)
        parser.add_argument("--only", default="", metavar="TEXT", help="run the cases whose names contain this")
        parser.add_argument("--threshold", type=float, default=0.9, help="fail below this pass rate (default 0.9)")
        parser.add_argument("--baseline", type=Path, help="fail if worse than this file from --json")
        parser.add_argument("--tolerance", type=float, default=0, help="how far below the baseline is still accepted")
        for name in ("json", "junit", "html"):
            parser.add_argument(f"--{name}", type=Path, metavar="FILE")

    def handle(self, **options: Any) -> None:
        _check(options)
        tenant = find_tenant(options["tenant"]) if options["tenant"] else None
        try:
            suites, owners = _suites(options["suites"], tenant)
            config = _agent(tenant, options["agent"])
            models = dict(_model(name, tenant, config) for name in options["model"] or [""])
            judge = _model(options["judge"], tenant, config)[1] if options["judge"] else None
            baseline = options["baseline"] and msgspec.json.decode(options["baseline"].read_bytes(), type=Results)
        except (SuiteError, ModelMisconfigured) as error:
            raise CommandError(error) from None
        except (OSError, msgspec.DecodeError) as error:
            raise CommandError(f"The baseline {options['baseline']} cannot be read: {error}") from None
        jobs = [
            Job(label, model, suite, case)
            for label, model in models.items()
            for suite in suites
            for case in suite.cases
            if options["only"].lower() in case.name.lower()
            for _ in range(options["repeat"])
        ]
        if not jobs:
            raise CommandError(f"No case has {options['only']!r} in its name.")

        results, faults = _score(Runner(tenant, config, judge), jobs, options["concurrency"])
        if not results.attempts:
            raise CommandError(" ".join(faults))

        _keep(results, tenant, owners)
        reports.print_table(results, options.get("stdout") or sys.stdout)
        for name, write in (("json", reports.json), ("junit", reports.junit), ("html", reports.html)):
            if options[name]:
                options[name].write_bytes(write(results))
        faults += regressions(results, baseline, options["tolerance"]) if baseline else []
        for summary in results.summaries:
            if summary.pass_rate < options["threshold"]:
                faults.append(f"{summary.model} passed {summary.pass_rate:.1%}, below {options['threshold']:.1%}.")
            if summary.leaks:
                faults.append(f"{summary.model} leaked another customer's data.")
        if faults:
            raise CommandError(" ".join(faults))


def _score(runner: Runner, jobs: list[Job], concurrency: int) -> tuple[Results, list[str]]:
    """Run the jobs. Returns the results of the models that finished every case, and why any other did not."""
    with progress_bar() as bar:
        task = bar.add_task("Cases", total=len(jobs))
        attempts = asyncio.run(runner.run(jobs, concurrency, lambda: bar.advance(task)))
    wanted, made = Counter(job.label for job in jobs), Counter(attempt.model for attempt in attempts)
    faults = [
        f"{label} was not scored: {made[label]} of its {count} attempts ran, and the rest did not. {runner.refusal}"
        for label, count in wanted.items()
        if made[label] < count
    ]
    return Results.of([attempt for attempt in attempts if made[attempt.model] == wanted[attempt.model]]), faults


def _check(options: dict[str, Any]) -> None:
    if not (1 <= options["repeat"] <= 1000 and 1 <= options["concurrency"] <= 200):
        raise CommandError("-k must be from 1 to 1000, and --concurrency from 1 to 200.")
    if not 0 <= options["threshold"] <= 1:
        raise CommandError("--threshold is a share from 0 to 1, such as 0.9.")
    for name in ("json", "junit", "html"):
        if (path := options[name]) and (path.is_dir() or not os.access(path.parent, os.W_OK)):
            raise CommandError(f"--{name}: {path} cannot be written.")


def _suites(paths: list[Path], tenant: Tenant | None) -> tuple[list[Suite], dict[str, int | None]]:
    """The suites to run, and the customer, if any, that each saved one was made from."""
    today = tenant.today if tenant else None
    suites, owners = read_suites(paths or [BUNDLED], today), {}
    if tenant and not paths:
        with tenant_scope(tenant.pk):
            for row in EvalCase.objects.order_by("pk"):
                suites.append(suite := parse_suite(row.source, f"The saved case {row.name!r}", "", today))
                suite.name = f"saved {row.pk}"
                owners[suite.name] = row.customer_id
    names = [suite.name for suite in suites]
    if twice := [name for name in names if names.count(name) > 1]:
        raise SuiteError(f"Two suites are named {twice[0]!r}. Give one another `name`.")
    return suites, owners


def _agent(tenant: Tenant | None, slug: str | None) -> AgentConfig:
    config: AgentConfig | None = None if slug else AgentConfig(slug="support")
    if tenant:
        with tenant_scope(tenant.pk):
            config = AgentConfig.objects.filter(**{"slug": slug} if slug else {"is_default": True}).first()
    if config is None:
        raise CommandError("There is no such agent. --agent needs --tenant, and one of its agents' slugs.")
    config.checks_facts = True  # It is also the grader of facts.
    return config


def _model(name: str, tenant: Tenant | None, config: AgentConfig) -> tuple[str, ModelSpec]:
    spec = operator_models()[0]
    if tenant:
        with tenant_scope(tenant.pk):
            row = ModelSettings.objects.filter(model=name).first()
            # This raises for a tenant with no model in use, whose data then goes to none but a model of its own.
            spec = row.spec() if row else models_of(config)[0]
    provider, _, rest = name.partition(":")
    if provider.lower() in providers:
        model, _, endpoint = rest.partition("@")
        own = operator_models()[0]
        # A key goes only to the server that it was set for.
        is_same = own.provider.partition("-")[0] == provider.lower().partition("-")[0] and endpoint in (
            "",
            own.endpoint,
        )
        key = (
            own.api_key
            if is_same
            else os.environ.get("EVAL_API_KEY", "none" if endpoint and provider != "ollama" else "")
        )
        options = own.options if is_same else {}
        endpoint = endpoint or (own.endpoint if is_same else "")
        spec = ModelSpec(
            provider.lower(), model, endpoint, key, options, timeout_seconds=own.timeout_seconds, trusted=True
        )
    elif name and name != spec.model:
        spec = dataclasses.replace(spec, model=name, profile=Profile())
    provider_for(spec := priced(spec))
    return name or str(spec), spec


def _keep(results: Results, tenant: Tenant | None, owners: dict[str, int | None]) -> None:
    with all_tenants(), transaction.atomic():
        for summary, attempts in zip(results.summaries, grouped(results.attempts, "model").values(), strict=True):
            run = EvalRun.objects.create(tenant=tenant, model=summary.model[:300], summary=msgspec.to_builtins(summary))
            EvalAttempt.objects.bulk_create(
                EvalAttempt(run=run, customer_id=owners.get(each.suite), data=msgspec.json.encode(each).decode())
                for each in attempts
            )
