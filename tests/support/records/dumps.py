"""Searching everything that the database holds."""

from django.apps import apps
from django.core import serializers


def dump_of(rows):
    return serializers.serialize("json", rows.order_by("pk"))


def holding(text):
    dumps = {model: dump_of(model._base_manager.all()) for model in apps.get_models()}
    return [model for model, dump in dumps.items() if text in dump.lower()]
