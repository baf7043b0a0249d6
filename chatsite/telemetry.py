"""OpenTelemetry set-up. Nothing is imported or recorded until the operator names an exporter."""

from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest
from opentelemetry import metrics, trace

from chatsite import environment as env

_OTLP_EXPORTERS = {
    "TRACES": ("trace_exporter", "OTLPSpanExporter"),
    "METRICS": ("metric_exporter", "OTLPMetricExporter"),
}


def configure() -> None:
    if env.parsed("OTEL_SDK_DISABLED", env.boolean, False):
        return
    span_exporters, metric_exporters = _exporters("TRACES"), _exporters("METRICS")
    if not span_exporters and not metric_exporters:
        return

    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    install(
        [BatchSpanProcessor(exporter) for exporter in span_exporters],
        [PeriodicExportingMetricReader(exporter) for exporter in metric_exporters],
    )


def install(span_processors: list[Any], metric_readers: list[Any]) -> None:
    from opentelemetry.instrumentation.django import DjangoInstrumentor
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider

    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        resource = resource.merge(Resource({"service.name": "chatsite"}))
    tracer_provider = TracerProvider(resource=resource)
    for processor in span_processors:
        tracer_provider.add_span_processor(processor)
    trace.set_tracer_provider(tracer_provider)
    metrics.set_meter_provider(MeterProvider(metric_readers, resource))
    DjangoInstrumentor().instrument(request_hook=_hide_url_secrets)


def flush() -> None:
    """Send what is waiting. A server that ends on a signal runs no exit handlers."""
    for provider in (trace.get_tracer_provider(), metrics.get_meter_provider()):
        if hasattr(provider, "force_flush"):
            provider.force_flush(3000)


def _hide_url_secrets(span: Any, request: HttpRequest) -> None:
    """Remove the query string from a request's span. It may hold a sign-in token, or what staff search for."""
    for name, value in dict(getattr(span, "attributes", None) or {}).items():
        if name in ("http.url", "http.target", "url.full"):
            span.set_attribute(name, value.partition("?")[0])
        elif name == "url.query":
            span.set_attribute(name, "REDACTED")


def _exporters(signal: str) -> list[Any]:
    names = set(env.names(f"OTEL_{signal}_EXPORTER"))
    if not names and (env.text("OTEL_EXPORTER_OTLP_ENDPOINT") or env.text(f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")):
        names.add("otlp")
    if settings.TELEMETRY_CONSOLE:
        names.add("console")
    if unknown := names - {"otlp", "console", "none"}:
        raise ImproperlyConfigured(f"OTEL_{signal}_EXPORTER: {unknown.pop()!r} is not otlp, console or none.")
    return [_otlp(signal) if name == "otlp" else _console(signal) for name in names - {"none"}]


def _console(signal: str) -> Any:
    from opentelemetry.sdk.metrics.export import ConsoleMetricExporter
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter

    return ConsoleSpanExporter() if signal == "TRACES" else ConsoleMetricExporter()


def _otlp(signal: str) -> Any:
    protocol = env.text(f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL", env.text("OTEL_EXPORTER_OTLP_PROTOCOL"))
    transport = "grpc" if protocol == "grpc" else "http"
    module, name = _OTLP_EXPORTERS[signal]
    try:
        return getattr(import_module(f"opentelemetry.exporter.otlp.proto.{transport}.{module}"), name)()
    except ModuleNotFoundError:
        raise ImproperlyConfigured(f"Install opentelemetry-exporter-otlp-proto-{transport} to export so.") from None
