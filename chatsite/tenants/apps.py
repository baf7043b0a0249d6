from django.apps import AppConfig


class TenantsConfig(AppConfig):
    name = "chatsite.tenants"
    verbose_name = "Tenants"
