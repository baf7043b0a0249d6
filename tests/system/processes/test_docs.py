"""The examples in the docs, run as they stand."""

import os
import re
import shutil
import subprocess
import sys

from tests.support.processes.site import ROOT


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_plugin_examples(install, upstream):
    (app := install.folder / "myshop").mkdir()
    (app / "__init__.py").touch()
    (app / "agent_plugins.py").write_text("\n\n".join(examples("extending.md", "python")))
    (app / "scripted.toml").write_text(examples("extending.md", "toml")[0])
    install.env |= {"EXTRA_APPS": "myshop", "PYTHONPATH": f"{ROOT}{os.pathsep}{install.folder}"}
    key = install.key
    bobs_key = install.manage("issue_key", "--tenant", "demo", "--customer", "bob")
    with install.serving(key) as alice:
        assert "25.00" in alice.ask("What is the balance of my gift card gc-1?").text
        assert "25.00" in alice.ask("What's my gift certificate GC-1 worth?").text
        assert alice.decide(alice.ask("Freeze my gift card GC-1").approval, True).text == "The card GC-1 is frozen."
        assert alice.ask("What are your opening hours?").text == "We never close."
        alice.headers["Authorization"] = f"Bearer {bobs_key}"
        assert alice.ask("What is the balance of my gift card GC-1?").text == "There is no such card on this account."

    install.use_model_server(upstream)
    with install.serving(key) as alice:
        alice.ask()
    assert upstream.bodies[0]["messages"][0]["content"] == "Use British spelling."

    install.env["AI_PROVIDER"] = "echo"
    with install.serving(key) as alice:
        assert alice.ask("Say this back").text == "Say this back "


def test_the_client_examples(install):
    install.env["AI_OPTIONS"] = '{"seconds_per_word": 0}'
    with install.serving(key := install.key) as client:

        def run(program, example):
            example = example.replace("http://127.0.0.1:8000", str(client.base_url).rstrip("/"))
            return subprocess.check_output([program, "-c", example], env={**os.environ, "KEY": key}, text=True)

        for command in examples("api.md", "bash") + examples("protocols.md", "bash"):
            assert "shipped" in run("sh", command)
        printed = run(sys.executable, "".join(examples("protocols.md", "python")))
        assert "shipped" in printed and "declined" in printed


def test_the_suite_example(install):
    (install.folder / "example.yaml").write_text(examples("quality.md", "yaml")[0])
    assert "100" in install.manage("run_evals", "example.yaml", "--threshold", "1")


def test_the_token_examples(install):
    env = {**os.environ, "CHATSITE_SECRET": install.shell("print(TokenIssuer.objects.get().secret)")}
    programs = {"python": [sys.executable, "-c"], "js": ["node", "-e"], "php": ["php", "-r"]}
    with install.serving() as client:
        for language, program in programs.items():
            if shutil.which(program[0]):
                token = subprocess.check_output([*program, examples("widget.md", language)[0]], env=env, text=True)
                client.headers["Authorization"] = f"Bearer {token.strip()}"
                assert "ORD-1001" in client.ask("Show me my orders").text, language
