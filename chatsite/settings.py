"""Django settings. Everything that an operator may change is listed in docs/configuration.md."""

import sys
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

import django_stubs_ext
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from chatsite import VERSION
from chatsite import environment as env
from chatsite.admin_theme import UNFOLD as UNFOLD
from chatsite.lib.rates import Rate
from chatsite.service_urls import database_settings, mail_settings, url_of

django_stubs_ext.monkeypatch()
env.load_env_file()

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = Path(env.text("DATA_DIR", "data")).expanduser().resolve()
DATABASE_URL = env.parsed("DATABASE_URL", url_of("postgresql", "postgres"), "")
REDIS_URL = env.parsed("REDIS_URL", url_of("redis", "rediss", "unix"), "")
DEBUG = env.parsed("DEBUG", env.boolean, False)

if DATABASE_URL and not env.text("SECRET_KEY"):
    raise ImproperlyConfigured("SECRET_KEY is required once DATABASE_URL is set: every process must share it.")
SECRET_KEY = env.text("SECRET_KEY") or env.generated_secret(DATA_DIR)
SECRET_KEY_FALLBACKS = env.names("SECRET_KEY_FALLBACKS")

# Addresses

PORT = env.parsed("PORT", env.count, 8000)
PUBLIC_URL = env.parsed("PUBLIC_URL", env.origin, "")
ALLOWED_HOSTS = env.names("ALLOWED_HOSTS", env.host) or ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
TRUSTED_PROXIES = env.names("TRUSTED_PROXIES", env.network)
if SESSION_COOKIE_SECURE:
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Without a proxy that says which requests came by HTTPS, a redirect would never end.
    SECURE_SSL_REDIRECT = bool(TRUSTED_PROXIES)
    # This header is believed from any peer, or a proxy that is listed under the wrong address would loop for ever.
    # A client that lies with it only spares itself the redirect.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # Whether subdomains and browsers' built-in lists are bound too is for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", *([] if TRUSTED_PROXIES else ["security.W008"])]
ALLOWED_PRIVATE_HOSTS = env.names("ALLOWED_PRIVATE_HOSTS", env.host)

# The model of every tenant without model settings of its own

AI_PROVIDER = env.text("AI_PROVIDER", "scripted").lower()
AI_MODEL = env.text("AI_MODEL")
AI_ENDPOINT = env.text("AI_ENDPOINT")
AI_API_KEY = env.text("AI_API_KEY")
AI_EMBEDDING_MODEL = env.text("AI_EMBEDDING_MODEL")
AI_FALLBACK_MODELS = env.names("AI_FALLBACK_MODELS")
AI_OPTIONS: dict[str, Any] = env.parsed("AI_OPTIONS", env.json_object, {})
AI_PROFILE: dict[str, Any] = env.parsed("AI_PROFILE", env.json_object, {})

# Limits

CHAT_TIMEOUT_SECONDS = env.parsed("CHAT_TIMEOUT_SECONDS", env.seconds, 60.0)
CHAT_RATE_LIMIT = env.parsed("CHAT_RATE_LIMIT", Rate.parse, Rate.parse("20/m"))
CHAT_TOKEN_LIMIT = env.parsed("CHAT_TOKEN_LIMIT", Rate.parse, Rate.parse("200000/d"))
CHAT_TOKEN_LIMIT_IS_SET = bool(env.text("CHAT_TOKEN_LIMIT"))
CHAT_MAX_RUNS = env.parsed("CHAT_MAX_RUNS", env.positive, 2000)
CHAT_CACHE_SECONDS = env.parsed("CHAT_CACHE_SECONDS", env.count, 3600)
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024
UPLOAD_LIMIT = 100 * 1024 * 1024 + 4096  # With room for the form's other fields.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 15_000  # The admin's form for an order of 1,000 items.
FILE_UPLOAD_HANDLERS = ["chatsite.web.uploads.UploadHandler"]

TELEMETRY_CONSOLE = env.parsed("TELEMETRY_CONSOLE", env.boolean, False)

# Storage

if not DATABASE_URL:
    database: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": env.private_file(DATA_DIR, "chatsite.sqlite3"),
        "OPTIONS": {
            # A deferred transaction that reads and then writes fails at once, whatever the timeout.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
        },
    }
else:
    database = database_settings(DATABASE_URL)
    pool = {"min_size": 1, "max_size": env.parsed("DATABASE_POOL_SIZE", env.positive, 10), "timeout": 5}
    pool["reconnect_timeout"] = 3  # Or its pauses between attempts would grow as long as the outage.
    network = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
    database["OPTIONS"] = {**network, "prepare_threshold": 2, **database["OPTIONS"], "pool": pool}
DATABASES = {"default": database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

if REDIS_URL:
    redis_cache = {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "chatsite",
        "OPTIONS": {
            "SOCKET_CONNECT_TIMEOUT": 1,
            "SOCKET_TIMEOUT": 1,
            "SERIALIZER": "django_redis.serializers.msgpack.MSGPackSerializer",
        },
    }
    CACHES = {"default": redis_cache, "replies": redis_cache}
    CHANNEL_LAYERS: dict[str, Any] = {
        "default": {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
    }
else:
    # Kept apart, so that a flood of replies cannot evict a rate limit's counter.
    CACHES = {
        name: {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "LOCATION": name,
            "OPTIONS": {"MAX_ENTRIES": entries},
        }
        for name, entries in (("default", 100_000), ("replies", 5_000))
    }
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}

EMAIL_URL = env.text("EMAIL_URL")
vars().update(env.parsed("EMAIL_URL", mail_settings, mail_settings("consolemail://")))
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", f"chatsite@{urlsplit(PUBLIC_URL).hostname or 'localhost'}")
EMAIL_TIMEOUT = 15

# Django

INSTALLED_APPS = [
    "unfold",
    "django.contrib.admin",
    "chatsite",  # Before auth and staticfiles, whose `createsuperuser` and `runserver` it replaces.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "drf_spectacular_sidecar",
    "chatsite.tenants",
    "agents",
    "orders",
    "conversations",
    *env.names("EXTRA_APPS", env.module),
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "chatsite.tenants.access.staff.admin_middleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "chatsite.urls"
ASGI_APPLICATION = "chatsite.asgi.application"
WEBSOCKET_ROUTES = "conversations.api.sockets.routes"
STATIC_URL = "/static/"
TIME_ZONE = "UTC"
LOGIN_REDIRECT_URL = "admin:index"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# A name is locked only for the address that guessed at it, or anyone could lock staff out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = AXES_VERBOSE = AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_CALLABLE = "chatsite.web.error_pages.locked_out"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "EXCEPTION_HANDLER": "chatsite.tenants.api.views.answer_with_problem",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {"TITLE": "Chatsite", "VERSION": VERSION, "OAS_VERSION": "3.1.0", "POSTPROCESSING_HOOKS": []}

LOG_FORMAT = env.parsed("LOG_FORMAT", env.one_of(Literal["json", "text"]), "text" if sys.stderr.isatty() else "json")
LOG_LEVEL = env.parsed("LOG_LEVEL", env.one_of(Literal["info", "warning", "error"]), "info").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"lines": {"()": "chatsite.runtime.logs.Formatter", "as_json": LOG_FORMAT == "json"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "lines"}},
    "root": {"handlers": ["console"], "level": "ERROR" if LOG_LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        "conversations": {"level": LOG_LEVEL},
        "psycopg.pool": {"level": "ERROR"},  # An outage is logged once, not at each attempt.
        "django": {"handlers": [], "level": "WARNING"},
        # A 4xx is the client's business, and its path may hold a sign-in token.
        "django.request": {"level": "ERROR"},
    },
}
