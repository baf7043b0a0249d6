import pytest

from tests.support.processes.services import free_port

SHOW = "from django.conf import settings as s; print(s.AI_PROVIDER, s.AI_API_KEY, tuple(s.CHAT_RATE_LIMIT))"


@pytest.mark.parametrize(
    "env",
    [
        {"CHAT_RATE_LIMIT": "twenty"},
        {"CHAT_TIMEOUT_SECONDS": "0"},
        {"DEBUG": "maybe"},
        {"AI_OPTIONS": "{top_k: 1}"},
        {"PUBLIC_URL": "chat.example.com"},
        {"TRUSTED_PROXIES": "nginx"},
        {"ALLOWED_HOSTS": "https://chat.example.com"},
        {"ALLOWED_PRIVATE_HOSTS": "http://127.0.0.1:8410/"},
        {"REDIS_URL": "localhost:6379"},
        {"EMAIL_URL": "smtp.example.com"},
        {"CHAT_MAX_RUNS": "0"},
        {"EXTRA_APPS": "myshp"},
        {"DATA_DIR": __file__, "SECRET_KEY": "", "DATABASE_URL": ""},
        {"DATABASE_URL": "mysql://db/chat", "SECRET_KEY": "k"},
        {"SECRET_KEY": "", "DATABASE_URL": "postgresql://db/chat"},
    ],
    ids=lambda env: next(iter(env)),
)
def test_a_bad_setting_is_named_without_a_traceback(install, env):
    result = install.attempt("serve", **env)
    assert result.returncode == 1
    assert next(iter(env)) in result.stderr and "Traceback" not in result.stderr


def test_a_port_in_use_is_named_before_serving_is_announced(install, upstream):
    install.manage("migrate")
    result = install.attempt("serve", "--port", str(upstream.server_port))
    assert result.returncode == 1 and "Serving" not in result.stdout
    assert f"Cannot listen on port {upstream.server_port}" in result.stderr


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


def test_the_first_command_can_be_createsuperuser(install):
    assert "created" in install.manage("createsuperuser", "--no-input", "--username", "op", "--email", "")


def test_a_database_that_is_down_is_explained_in_its_own_words(install):
    result = install.attempt("migrate", DATABASE_URL=f"postgresql://127.0.0.1:{free_port()}/chat", SECRET_KEY="k")
    assert "refused" in result.stderr.partition("The database cannot be used")[2] and "Traceback" not in result.stderr
