import pytest

SHOW = "from django.conf import settings as s; print(s.AI_PROVIDER, s.AI_API_KEY, tuple(s.CHAT_RATE_LIMIT))"


@pytest.mark.parametrize(
    "env",
    [
        {"CHAT_RATE_LIMIT": "twenty"},
        {"CHAT_TIMEOUT_SECONDS": "0"},
        {"DEBUG": "maybe"},
        {"AI_OPTIONS": "{top_k: 1}"},
        {"PUBLIC_URL": "chat.example.com"},
        {"DATABASE_URL": "mysql://db/chat", "SECRET_KEY": "k"},
        {"SECRET_KEY": "", "DATABASE_URL": "postgresql://db/chat"},
    ],
    ids=lambda env: next(iter(env)),
)
def test_a_bad_setting_is_named_without_a_traceback(install, env):
    result = install.attempt("serve", **env)
    assert result.returncode == 1
    assert next(iter(env)) in result.stderr and "Traceback" not in result.stderr


def test_a_dotenv_file_as_windows_saves_it_is_read(install):
    text = (
        '\ufeffAI_PROVIDER=OpenAI\r\n\r\n# A comment\r\nexport AI_API_KEY = "a${b}#c"\r\nCHAT_RATE_LIMIT=5/h # few\r\n'
    )
    (install.folder / ".env").write_bytes(text.encode())
    assert install.manage("shell", "-v0", "-c", SHOW) == "openai a${b}#c (5, 3600)"


def test_commands_set_up_an_empty_database_and_refuse_an_outdated_one(install):
    install.manage("create_tenant", "acme")
    install.manage("migrate", "conversations", "zero")
    assert "migrate" in install.attempt("issue_key", "--tenant", "acme").stderr
