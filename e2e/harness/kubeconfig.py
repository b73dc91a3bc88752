"""Turns a kubeconfig's current context into an HTTP session."""

import base64
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import requests
import yaml


def connect(kubeconfig: Path, scratch: Path) -> tuple[str, requests.Session]:
    """Returns the API server's URL and a session. `requests` only takes files, so inline PEM goes to `scratch`."""
    config = yaml.safe_load(kubeconfig.read_text())

    def entry(section: str, name: str) -> dict[str, Any]:
        return next(dict(item[section]) for item in config[section + "s"] if item["name"] == name)

    def file(section: dict[str, Any], key: str) -> str | None:
        if data := section.get(f"{key}-data"):
            (scratch / key).write_bytes(base64.b64decode(data))
            return str(scratch / key)
        return str(kubeconfig.parent / section[key]) if key in section else None

    context = entry("context", config["current-context"])
    cluster, user = entry("cluster", context["cluster"]), entry("user", context["user"])
    session = requests.Session()
    session.trust_env = False
    session.verify = file(cluster, "certificate-authority") or not cluster.get("insecure-skip-tls-verify")
    certificate, key = file(user, "client-certificate"), file(user, "client-key")
    if certificate and key:
        session.cert = (certificate, key)
    if token := _plugin_token(user["exec"]) if "exec" in user else user.get("token"):
        session.headers["Authorization"] = f"Bearer {token}"
    return cluster["server"].rstrip("/"), session


def _plugin_token(plugin: dict[str, Any]) -> str:
    env = os.environ | {variable["name"]: variable["value"] for variable in plugin.get("env") or []}
    output = subprocess.check_output([plugin["command"], *(plugin.get("args") or [])], env=env)
    return str(json.loads(output)["status"]["token"])
