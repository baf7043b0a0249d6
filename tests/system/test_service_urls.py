import pytest

from chatsite.service_urls import database_settings, mail_settings


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (
            "postgresql://me%40corp:a%2Fb+c%25@db:5433/my%20chat",
            {"USER": "me@corp", "PASSWORD": "a/b+c%", "HOST": "db", "PORT": "5433", "NAME": "my chat"},
        ),
        ("postgres://a:p@ss@one:5432,two:5433/chat", {"PASSWORD": "p@ss", "HOST": "one,two", "PORT": "5432,5433"}),
        ("postgresql://me:a%40b@db?service=chat", {"PASSWORD": "a@b", "NAME": "", "OPTIONS": {"service": "chat"}}),
        ("postgresql://[::1]:5432,[::2]:5433/chat", {"HOST": "::1,::2", "PORT": "5432,5433"}),
        ("postgresql://[::1]/chat", {"HOST": "::1", "PORT": ""}),
        ("postgresql:///chat?host=/run/pg", {"HOST": "", "NAME": "chat", "OPTIONS": {"host": "/run/pg"}}),
        ("postgresql://me@//run/pg/chat", {"HOST": "/run/pg", "NAME": "chat"}),
        ("postgresql://%2Frun%2FPg/chat", {"HOST": "/run/Pg"}),
        (
            "postgresql://db/chat?sslmode=require&prepare_threshold=5&disable_server_side_cursors=True",
            {"OPTIONS": {"sslmode": "require", "prepare_threshold": 5}, "DISABLE_SERVER_SIDE_CURSORS": True},
        ),
    ],
)
def test_a_database_url_becomes_djangos_settings(url, expected):
    settings = database_settings(url)
    assert {name: settings[name] for name in expected} == expected


def test_encryption_that_is_asked_for_in_the_query_is_used():
    settings = mail_settings("smtp://mail.example.com?email_use_tls=True")
    assert settings["EMAIL_USE_TLS"] and settings["EMAIL_PORT"] == 587


@pytest.mark.parametrize(("value", "is_on"), [("False", False), ("0", False), ("True", True), ("1", True)])
def test_tls_is_on_only_if_the_query_says_so(value, is_on):
    assert mail_settings(f"smtp://mail.example?email_use_tls={value}")["EMAIL_USE_TLS"] is is_on
