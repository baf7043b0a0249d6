"""The admin's name, colours and menu."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse_lazy


def _page(title: str, icon: str, model: str) -> dict[str, Any]:
    def is_shown(request: HttpRequest) -> bool:
        from django.apps import apps
        from django.contrib import admin

        return admin.site.get_model_admin(apps.get_model(model.replace("_", "."))).has_module_permission(request)

    return {"title": title, "icon": icon, "link": reverse_lazy(f"admin:{model}_changelist"), "permission": is_shown}


UNFOLD = {
    "SITE_TITLE": "Chatsite",
    "SITE_HEADER": "Chatsite",
    "SITE_SYMBOL": "forum",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/chat/icon.svg"}],
    "DASHBOARD_CALLBACK": "conversations.console.dashboard.add_dashboard",
    "STYLES": ["/static/chatsite/admin.css"],
    "SCRIPTS": ["/static/chatsite/stamp.js"],
    "COLORS": {
        "primary": {
            "50": "#eef4ff",
            "100": "#dce7fe",
            "200": "#c0d4fd",
            "300": "#94b7fb",
            "400": "#6b9af8",
            "500": "#4a80f2",
            "600": "#2454d6",
            "700": "#1e44b4",
            "800": "#1e3a92",
            "900": "#1e3573",
            "950": "#162246",
        }
    },
    "SIDEBAR": {
        "navigation": [
            {
                "title": "Support",
                "items": [
                    {"title": "Dashboard", "icon": "monitoring", "link": reverse_lazy("admin:index")},
                    _page("Inbox", "inbox", "conversations_handoff"),
                    _page("Conversations", "forum", "conversations_conversation"),
                    _page("Tool audit log", "policy", "agents_toolaudit"),
                    _page("Withheld statements", "fact_check", "agents_withheldstatement"),
                    _page("Usage", "data_usage", "agents_modelcall"),
                ],
            },
            {
                "title": "Shop",
                "items": [
                    _page("Orders", "package_2", "orders_order"),
                    _page("Products", "sell", "orders_product"),
                    _page("Variants", "style", "orders_variant"),
                    _page("Customers", "group", "tenants_customer"),
                    _page("Requests", "pending_actions", "orders_orderrequest")
                    | {"badge": "conversations.console.requests.counts.for_menu"},
                    _page("Help centre", "menu_book", "agents_article"),
                    _page("Help-centre sources", "sync", "agents_knowledgesource"),
                    _page("Help-centre gaps", "help", "agents_knowledgegap"),
                ],
            },
            {
                "title": "Evals",
                "items": [
                    _page("Results", "science", "conversations_evalrun"),
                    _page("Saved cases", "checklist", "conversations_evalcase"),
                ],
            },
            {
                "title": "Settings",
                "items": [
                    _page("Agents", "smart_toy", "agents_agentconfig"),
                    _page("Models", "neurology", "agents_modelsettings"),
                    _page("Budget", "savings", "agents_budget"),
                    _page("Widget", "web", "tenants_storefront"),
                    _page("Customer sign-in", "passkey", "tenants_tokenissuer"),
                    _page("Handoff", "support_agent", "conversations_handoffsettings"),
                    _page("Shop rules", "gavel", "orders_shoprules"),
                    _page("Shop connector", "cable", "orders_connector"),
                    _page("API keys", "key", "tenants_apikey"),
                    _page("Team", "groups", "tenants_membership"),
                    _page("Tenants", "storefront", "tenants_tenant"),
                    _page("Staff", "badge", "auth_user"),
                ],
            },
        ]
    },
}
