"""All that can be known of the Dockerfile, Compose and Kubernetes files without a container engine."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml
from dockerfile_parse import DockerfileParser

from claimwatch.cli import build_app
from claimwatch.nli import load_model
from claimwatch.settings.base import ENV_PREFIX, all_groups
from claimwatch.settings.console import ConsoleSettings
from claimwatch.settings.worker import WorkerSettings
from tests.support.topics import event

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
DOCKERFILE = DockerfileParser(fileobj=io.BytesIO((DEPLOY / "Dockerfile").read_bytes()))
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def kubernetes_objects(edit=str, name="claimwatch"):
    texts = (edit(path.read_text()) for path in (DEPLOY / "kubernetes").iterdir())
    manifests = (manifest for text in texts for manifest in yaml.safe_load_all(text))
    return {manifest["kind"]: manifest for manifest in manifests if manifest["metadata"]["name"] == name}


OBJECTS = kubernetes_objects()
POD = OBJECTS["Deployment"]["spec"]["template"]["spec"]
[CONTAINER] = POD["containers"]
CONSOLE = kubernetes_objects(name="claimwatch-console")
[CONSOLE_CONTAINER] = CONSOLE["StatefulSet"]["spec"]["template"]["spec"]["containers"]


def instructions(name):
    return [line["value"] for line in DOCKERFILE.structure if line["instruction"] == name]


@pytest.mark.parametrize(
    "arguments",
    [
        "check-jsonschema --builtin-schema vendor.compose-spec compose.yaml",
        "kubernetes-validate --strict kubernetes/worker.yaml kubernetes/network.yaml kubernetes/console.yaml",
    ],
)
def test_the_files_match_their_published_schemas(arguments):
    tool, *rest = arguments.split()
    command = [Path(sys.executable).with_name(tool), *rest]
    result = subprocess.run(command, cwd=DEPLOY, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_variable_is_a_setting():
    texts = [
        path.read_text() for path in DEPLOY.rglob("*") if path.suffix in ("", ".yaml") and path.is_file()
    ]
    used = {name.lower() for text in texts for name in re.findall(rf"{ENV_PREFIX}([A-Z_]+)", text)}
    assert used
    assert used <= {name for group in all_groups() for name in group.model_fields}


def test_every_command_and_flag_exists():
    steps = [shlex.split(step) for run in instructions("RUN") for step in run.split("&&")]
    lines = [step[1:] for step in steps if step[0] == "claimwatch"]
    lines += [json.loads(instructions("CMD")[0]), SERVICES["worker"]["command"], CONTAINER["args"]]
    lines += [SERVICES["console"]["command"], CONSOLE_CONTAINER["args"]]
    for words in lines:
        command = typer.main.get_command(build_app())
        while hasattr(command, "commands"):
            command, words = command.commands[words[0]], words[1:]
        assert {word for word in words if word.startswith("--")} <= {
            o for p in command.params for o in p.opts
        }


def test_every_path_exists_and_reaches_the_build():
    copied = [source for copy in instructions("COPY") if "--from" not in copy for source in copy.split()[:-1]]
    admitted = (ROOT / ".dockerignore").read_text().split()
    assert all((ROOT / source).exists() and f"!{source}" in admitted for source in copied)
    mounts = dict(v.split(":")[:2] for service in SERVICES.values() for v in service.get("volumes", ()))
    assert all((DEPLOY / source).is_dir() for source in mounts if source.startswith("."))
    provider = yaml.safe_load((DEPLOY / "grafana/provisioning/dashboards/claimwatch.yml").read_text())
    assert provider["providers"][0]["options"]["path"] == mounts["./grafana/dashboards"]


def test_the_files_agree_with_each_other_and_the_defaults():
    defaults = WorkerSettings()
    config = OBJECTS["ConfigMap"]["data"]
    scaling = OBJECTS["ScaledObject"]["spec"]
    trigger = scaling["triggers"][0]["metadata"]
    assert [trigger[key] for key in ("bootstrapServers", "topic", "consumerGroup")] == [
        config[ENV_PREFIX + name] for name in ("BROKERS", "INPUT_TOPIC", "GROUP")
    ]
    assert config[ENV_PREFIX + "WAIT_FOR_BROKER"] == "true"
    assert scaling["maxReplicaCount"] <= defaults.topic_partitions
    assert POD["terminationGracePeriodSeconds"] > float(config["CLAIMWATCH_DRAIN_TIMEOUT"]) + 10
    assert (
        int(instructions("EXPOSE")[0].split()[0])
        == CONTAINER["ports"][0]["containerPort"]
        == defaults.http_port
    )
    assert int(instructions("USER")[-1]) == POD["securityContext"]["runAsUser"] != 0
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service["ports"])


def test_the_console_has_its_port_a_volume_for_its_store_and_a_token_of_its_own():
    port, service = ConsoleSettings.load().http_port, SERVICES["console"]
    assert CONSOLE_CONTAINER["ports"][0]["containerPort"] == port
    assert service["ports"] == [f"127.0.0.1:{port}:{port}"]
    selector = CONSOLE["StatefulSet"]["spec"]["selector"]
    assert CONSOLE["NetworkPolicy"]["spec"]["podSelector"] == selector
    assert CONSOLE["Service"]["spec"]["selector"] == selector["matchLabels"]

    folder = service["volumes"][0].partition(":")[2]
    assert service["command"][-1] == CONSOLE_CONTAINER["env"][0]["value"] == f"sqlite:///{folder}/console.db"
    assert CONSOLE_CONTAINER["volumeMounts"][0]["mountPath"] == folder
    assert any(run.endswith(folder) for run in instructions("RUN"))

    assert service["environment"]["CLAIMWATCH_HTTP_TOKEN"].startswith("${CONSOLE_TOKEN:?")
    [secret] = [each["secretRef"] for each in CONSOLE_CONTAINER["envFrom"] if "secretRef" in each]
    assert {"secretRef": secret} not in CONTAINER["envFrom"]
    assert f"kubectl create secret generic {secret['name']} " in (ROOT / "docs/operations.md").read_text()


def test_no_pod_starts_without_the_token():
    [token] = [each for each in CONTAINER["env"] if each["name"] == "CLAIMWATCH_HTTP_TOKEN"]
    source = token["valueFrom"]["secretKeyRef"]
    assert not source.get("optional")
    assert "Secret" not in OBJECTS
    command = f"kubectl create secret generic {source['name']} --from-literal={source['key']}="
    assert command in (ROOT / "docs/operations.md").read_text()


def test_the_network_policy_covers_the_pods_and_admits_only_chosen_callers():
    policy = OBJECTS["NetworkPolicy"]["spec"]
    assert policy["podSelector"] == OBJECTS["Deployment"]["spec"]["selector"]
    assert policy["policyTypes"] == ["Ingress"]
    [rule] = policy["ingress"]
    assert rule["ports"] == [{"port": CONTAINER["ports"][0]["name"]}]
    selectors = [selector for peer in rule["from"] for selector in peer.values()]
    assert selectors
    assert all(selector["matchLabels"] for selector in selectors)


def test_keda_can_resolve_the_broker_from_its_own_namespace():
    [trigger] = OBJECTS["ScaledObject"]["spec"]["triggers"]
    assert re.fullmatch(r"[\w-]+\.[\w-]+\.svc\.cluster\.local:\d+", trigger["metadata"]["bootstrapServers"])


def test_the_lines_for_tls_and_sasl_give_the_worker_and_keda_one_login(monkeypatch):
    objects = kubernetes_objects(lambda text: text.replace("## ", ""))
    [trigger] = objects["ScaledObject"]["spec"]["triggers"]
    login = objects["TriggerAuthentication"]
    secrets = login["spec"]["secretTargetRef"]
    assert trigger["authenticationRef"]["name"] == login["metadata"]["name"]
    assert all({"secretRef": {"name": secret["name"]}} in CONTAINER["envFrom"] for secret in secrets)

    for name, value in {
        **objects["ConfigMap"]["data"],
        **{s["key"]: s["parameter"] for s in secrets},
    }.items():
        monkeypatch.setenv(name, value)
    worker = WorkerSettings.load()
    assert (worker.sasl_username, worker.sasl_password.get_secret_value()) == ("username", "password")
    assert (worker.tls, trigger["metadata"]["tls"]) == (True, "enable")
    assert (worker.sasl_mechanism, trigger["metadata"]["sasl"]) == ("SCRAM-SHA-512", "scram_sha512")


def test_compose_has_no_default_secret():
    assert re.fullmatch(r"\$\{\w+:\?.+\}", SERVICES["grafana"]["environment"]["GF_SECURITY_ADMIN_PASSWORD"])
    assert SERVICES["worker"]["environment"]["CLAIMWATCH_HTTP_TOKEN"] == "${CLAIMWATCH_HTTP_TOKEN:-}"


def test_the_worker_runs_offline_from_a_read_only_cache(checker, topics, start_worker, tmp_path):
    cache = tmp_path / "cache"
    for model in (checker.model, load_model(checker.settings, checker.settings.screen)):
        shutil.copytree(model.folder, cache / "models" / model.folder.name)
    if (checker.settings.cache_dir / "spacy").exists():
        shutil.copytree(checker.settings.cache_dir / "spacy", cache / "spacy")
    for path in (cache, *cache.rglob("*")):
        path.chmod(0o555)

    def contents():  # Root may write in spite of the modes, so look as well.
        return {path: path.stat().st_mtime_ns for path in (cache, *cache.rglob("*"))}

    before = contents()
    as_in_the_image = {
        "HF_HUB_OFFLINE": DOCKERFILE.envs["HF_HUB_OFFLINE"],
        "CLAIMWATCH_CACHE_DIR": str(cache),
        "HOME": os.devnull,
        "HF_HOME": os.devnull,
    }
    worker = start_worker(topics, cost=None, env=as_in_the_image).wait_ready()
    topics.send(event("r-1", "Returns are accepted for 90 days."))
    topics.settle()
    assert [verdict["status"] for verdict in topics.verdicts()] == ["flagged"]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert worker.get(CONTAINER[probe]["httpGet"]["path"])[0] == 200
    worker.stop()
    assert contents() == before
    for path in (cache, *cache.rglob("*")):
        path.chmod(0o755)
