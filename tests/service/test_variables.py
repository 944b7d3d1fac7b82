import os
import re
from pathlib import Path

import pytest

import autodecision
from autodecision.service import variables
from autodecision.service.ollama import ollama_environment
from autodecision.settings import Settings, load_settings

KEY, URL = "OPENAI_API_KEY", "OPENAI_BASE_URL"
HELD = {KEY: "first", URL: "http://first"}


@pytest.mark.parametrize(
    ("own", "held", "differs", "harms", "lacks"),
    [
        (HELD, HELD, False, False, False),
        ({}, HELD, False, False, False),
        ({URL: "http://first"}, HELD, False, False, False),
        ({KEY: "second", URL: "http://first"}, HELD, True, False, False),
        ({KEY: "first"}, HELD, True, False, False),
        ({URL: "http://second"}, HELD, True, True, False),
        (HELD, {}, True, False, True),
        (HELD, {URL: "http://first"}, True, False, True),
        ({KEY: "first"}, {URL: "http://own-server"}, True, False, False),
    ],
)
def test_what_a_shell_means_for_the_worker(own, held, differs, harms, lacks):
    found = [f(own, held) for f in (variables.differing, variables.harmful, variables.lacking)]
    assert found == [{"openai"} if flag else set() for flag in (differs, harms, lacks)]


def test_a_shell_without_keys_leaves_the_workers():
    assert variables.merged({"PATH": "new"}, HELD | {"PATH": "old"}, set()) == HELD | {
        "PATH": "new"
    }


def test_a_key_never_meets_an_endpoint_from_another_shell():
    assert variables.merged({URL: "http://second"}, HELD, set()) == HELD
    assert variables.merged({URL: "http://second"}, HELD, {"openai"}) == {URL: "http://second"}
    assert variables.merged({KEY: "second"}, HELD, {"openai"}) == {KEY: "second"}


def test_silence_about_the_store_means_the_home():
    assert variables.harmful({}, {"AUTODECISION_STORE": "s3://b"}) == {"store"}


def test_a_store_from_the_users_file_counts_as_one_from_a_variable(tmp_path):
    held = variables.own_variables(load_settings())
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "config.toml").write_text("store = 'data'")
    own = variables.own_variables(load_settings())
    assert variables.harmful(own, held) == {"store"}
    stores = [load_settings(environment=each).store for each in (held, own)]
    assert stores == [str(tmp_path / "home"), str(tmp_path / "home" / "data")]


@pytest.mark.parametrize(
    "name", ["AWS_SECRET_ACCESS_KEY", "HTTPS_PROXY", "AUTODECISION_REQUESTS_PER_MINUTE"]
)
def test_a_value_reaches_the_worker_and_outlasts_a_shell_that_sets_another(name):
    assert variables.differing({name: "new"}, {name: "old"}) & variables.FOR_ANY_WORK
    own, held = {"AUTODECISION_EMBEDDINGS": "False"}, {name: "old"}
    assert variables.merged(own, held, variables.differing(own, held)) == own | held


def test_the_worker_gets_the_clients_arguments_and_none_of_a_runs_own(tmp_path):
    os.environ |= {"TEMPORAL_NAMESPACE": "other", "AUTODECISION_MAX_COST": "1"}
    flags = {"store": "here", "concurrent_calls": {"openai": 2}, "webhook_url": "http://hook/x"}
    own = variables.own_variables(load_settings(flags))
    theirs = load_settings(environment=own)
    assert (theirs.store, theirs.concurrent_calls) == (str(tmp_path / "here"), {"openai": 2})
    assert theirs.webhook_url.get_secret_value() == "http://hook/x"
    assert not {"TEMPORAL_NAMESPACE", "AUTODECISION_MAX_COST"} & own.keys()


def test_every_setting_that_a_worker_reads_can_reach_it():
    package = Path(autodecision.__file__).parent
    clients = {"cli", "client", "mcp_server.py", "protocols", "service", "session", "web"}
    sources = [p for p in package.rglob("*.py") if p.relative_to(package).parts[0] not in clients]
    read = {name for path in sources for name in re.findall(r"settings\.(\w+)", path.read_text())}
    passed = {name for group in variables.GROUPS.values() for name in group}
    kept = {name for name in Settings.model_fields if f"AUTODECISION_{name.upper()}" not in passed}
    # The home is always passed, and the client freezes the others into a run's models.
    assert read & kept == {"home", "catalog", "ollama_context"}


def test_only_what_concerns_a_worker_changes_the_files_digest(tmp_path):
    (tmp_path / "home").mkdir()

    def digest(text):
        (tmp_path / "home" / "config.toml").write_text(text)
        return variables.file_digest(load_settings())

    assert digest("") == digest("max_cost = 2") != digest("concurrent_calls = {openai = 2}")


def test_each_process_gets_only_the_keys_that_it_uses():
    for_publishing = {"SLACK_BOT_TOKEN", "GH_TOKEN", "NOTION_API_KEY", "RCLONE_CONFIG_PASS"}
    for_runs = {KEY, "TAVILY_API_KEY", "AWS_SECRET_ACCESS_KEY", "AUTODECISION_WEBHOOK_URL"}
    plain = {"CUDA_VISIBLE_DEVICES", "HTTPS_PROXY"}
    given = for_publishing | for_runs | plain
    os.environ |= dict.fromkeys(given, "http://127.0.0.1/x")
    settings = load_settings({"store": "s3://bucket"})
    assert "AWS_SECRET_ACCESS_KEY" not in variables.own_variables(load_settings())
    assert given & variables.own_variables(settings).keys() == for_runs | plain
    assert given & ollama_environment(settings, "http://127.0.0.1:1").keys() == plain
