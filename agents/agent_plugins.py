"""The built-in providers and middleware, registered as any app would register its own."""

from agents import registry
from agents.knowledge import citations, gaps  # noqa: F401  (importing `gaps` registers its job)
from agents.knowledge.tool import name_languages, search_help_center
from agents.middleware import audit, budget, cache, fact_check, fallback, telemetry, today, watchdog, window

registry.register_provider("scripted", "agents.providers.scripted.ScriptedChat")
registry.register_provider("openai", "agents.providers.openai.completions.OpenAIChat")
registry.register_provider("openai-responses", "agents.providers.openai.responses.OpenAIResponses")
registry.register_provider("ollama", "agents.providers.ollama.OllamaChat")

registry.register_tool(search_help_center)
registry.register_briefing(name_languages)

registry.agent_middleware.register(telemetry.trace_agent, order=10)
registry.agent_middleware.register(today.tell_shop_and_date, order=20)
registry.agent_middleware.register(citations.cite_articles, order=190)
registry.agent_middleware.register(fact_check.check_facts, order=200)

# Outside the default order, so that a call which other middleware refuses is recorded too.
registry.tool_middleware.register(telemetry.trace_tool, order=10)
registry.tool_middleware.register(audit.audit_call, order=20)

registry.chat_middleware.register(cache.serve_from_cache, order=200)
registry.chat_middleware.register(fallback.retry_and_fall_back, order=300)
registry.chat_middleware.register(window.fit_window, order=400)
registry.chat_middleware.register(budget.record_usage, order=500)
registry.chat_middleware.register(telemetry.trace_model, order=600)
registry.chat_middleware.register(watchdog.watch_provider, order=700)
