"""The admin's pages for agents, models, budgets and articles, and the checks that warn of bad settings."""

from agents.admin import articles, pages, sources, standing_checks, switching  # noqa: F401  (importing registers them)
