"""The TLS settings on every listener of both servers, and who may read the metrics."""

import socket
import ssl
import subprocess
from contextlib import contextmanager

import pytest
import requests

from harness import wait
from harness.servers import Controller, Gateway

SECURE = {"metrics": {"secureServing": True}}


@pytest.fixture(params=[Controller, Gateway])
def role(request):
    return request.param


def ports(server):
    return [server.port, int(server.config["metrics"]["bindAddress"].rpartition(":")[2])]


@contextmanager
def connection(plane, port, newest=ssl.TLSVersion.TLSv1_3, ciphers="DEFAULT", protocols=("h2", "http/1.1")):
    context = ssl.create_default_context(cafile=plane.ca_file)
    context.maximum_version = newest
    context.set_ciphers(ciphers)
    context.set_alpn_protocols(protocols)
    with (
        socket.create_connection(("127.0.0.1", port), timeout=60) as raw,
        context.wrap_socket(raw, server_hostname="localhost") as stream,
    ):
        yield stream


def refused(plane, port, **offer):
    with pytest.raises(ssl.SSLError, match=r"ALERT"), connection(plane, port, **offer):
        pass


def test_by_default_it_offers_tls12_and_no_http2(plane, role):
    with role(plane, SECURE) as server:
        for port in ports(server):
            with connection(plane, port, newest=ssl.TLSVersion.TLSv1_2) as stream:
                assert (stream.version(), stream.selected_alpn_protocol()) == ("TLSv1.2", "http/1.1")


@pytest.mark.parametrize(("config", "flags"), [({}, ["--enable-http2"]), ({"tls": {"nextProtos": ["h2"]}}, [])])
def test_http2_is_spoken_when_asked_for(plane, role, config, flags):
    with role(plane, SECURE | config, flags) as server:
        for port, code in zip(ports(server), ["404", "200"], strict=True):
            for version in ["2", "1.1"]:
                curl = ["curl", "-sS", "--noproxy", "*", "--cacert", plane.ca_file, f"--http{version}", "-o/dev/null"]
                curl += ["-w", "%{http_version} %{http_code}", f"https://127.0.0.1:{port}/metrics"]
                assert subprocess.check_output(curl, text=True, timeout=60) == f"{version} {code}"


def test_the_minimum_version_holds(plane, role):
    with role(plane, SECURE | {"tls": {"minVersion": "VersionTLS13"}}) as server:
        for port in ports(server):
            refused(plane, port, newest=ssl.TLSVersion.TLSv1_2)
            with connection(plane, port) as stream:
                assert stream.version() == "TLSv1.3"


def test_only_the_listed_suites_are_offered(plane, role):
    suites = ["TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_CHACHA20_POLY1305_SHA256"]
    with role(plane, SECURE | {"tls": {"cipherSuites": suites}}) as server:
        for port in ports(server):
            refused(plane, port, newest=ssl.TLSVersion.TLSv1_2, ciphers="ECDHE-ECDSA-AES256-GCM-SHA384")
            with connection(plane, port, newest=ssl.TLSVersion.TLSv1_2) as old, connection(plane, port) as new:
                assert [old.cipher()[0], new.cipher()[0]] == ["ECDHE-ECDSA-AES128-GCM-SHA256", suites[1]]


def test_a_replaced_certificate_reaches_every_listener(plane, role):
    def names(port):
        with connection(plane, port) as stream:
            return [name for _, name in stream.getpeercert()["subjectAltName"]]

    with role(plane, SECURE) as server:
        plane.ca.server("renewed.example").write(server.cert_dir)
        wait.until(lambda: all("renewed.example" in names(port) for port in ports(server)), "the new certificate")


def test_secure_metrics_are_not_served_in_the_clear(plane, role):
    with role(plane, SECURE) as server, plane.http() as http:
        assert server.metrics().total("trainyard_build_info") == 1
        with pytest.raises(requests.ConnectionError):
            http.get(f"http://127.0.0.1:{ports(server)[1]}/metrics", timeout=60)


def test_with_auth_a_scraper_needs_a_grant(plane, kube, role):
    token = kube.request("POST", kube.path("ServiceAccount", "default/token"), json={}).json()["status"]["token"]
    config = {"metrics": {"secureServing": True, "auth": True}}
    with role(plane, config, ["--zap-log-level=5"]) as server, plane.http() as http:

        def scrape(bearer):
            headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
            return http.get(f"https://127.0.0.1:{ports(server)[1]}/metrics", headers=headers, timeout=60)

        assert [scrape(bearer).status_code for bearer in (None, "wrong", token)] == [401, 401, 403]
        metadata = {"name": f"scraper-{kube.namespace}"}
        rules = [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]
        kube.create({"kind": "ClusterRole", "metadata": metadata, "rules": rules})
        subjects = [{"kind": "ServiceAccount", "namespace": kube.namespace, "name": "default"}]
        grant = {"roleRef": {"kind": "ClusterRole", **metadata}, "subjects": subjects}
        kube.create({"kind": "ClusterRoleBinding", "metadata": metadata, **grant})
        wait.until(lambda: "process_resident_memory_bytes" in scrape(token).text, "the grant to count")
        assert token not in server.process.log()
