"""Slow, idle and malformed requests, and certificates that change under the listener."""

import contextlib
import socket
import ssl
import time

import pytest

from harness import wait
from harness.reports import Reporter
from harness.servers import Gateway

MIB = 1 << 20


def connect(gateway, first_bytes=b""):
    context = ssl.create_default_context(cafile=gateway.plane.ca_file)
    stream = context.wrap_socket(socket.create_connection(("127.0.0.1", gateway.port), 60), server_hostname="localhost")
    stream.sendall(first_bytes)
    return stream


def head(pod, framing):
    lines = [f"POST /apis/{pod.audience} HTTP/1.1", "Host: x", f"Authorization: Bearer {pod.token}", framing, "", ""]
    return "\r\n".join(lines).encode()


def until_closed(stream):
    """Everything that the server sends. It raises a timeout if the server keeps the connection open."""
    received = b""
    with stream, contextlib.suppress(ConnectionError, ssl.SSLError):
        while chunk := stream.recv(65536):
            received += chunk
    return received


def test_slow_clients_are_dropped_in_bounded_memory_while_others_are_served(plane, kube):
    pod = Reporter(kube)
    with Gateway(plane) as gateway:
        pod.send(gateway, 1)
        memory, each = gateway.process.resident_bytes(), 50
        no_handshake = [socket.create_connection(("127.0.0.1", gateway.port), 60) for _ in range(300)]
        no_request = [connect(gateway) for _ in range(each)]
        half_a_head = [connect(gateway, b"POST / HTTP/1.1\r\nHost") for _ in range(each)]
        half_a_second_head = [connect(gateway, b"GET / HTTP/1.1\r\nHost: x\r\n\r\nPOST / HT") for _ in range(each)]
        half_a_body = [connect(gateway, head(pod, "Content-Length: 65536") + b" " * 60000) for _ in range(each)]

        assert Reporter(kube, create=False).post(gateway, 2).ok
        pod.wait_percent(2)
        assert gateway.process.resident_bytes() - memory < 32 * MIB
        assert all(until_closed(stream).startswith(b"HTTP/1.1 408") for stream in half_a_body + half_a_head)
        assert all(b" 200 " not in until_closed(stream) for stream in no_handshake + no_request + half_a_second_head)


def test_a_body_that_trickles_gets_no_more_time_than_one_that_stops(gateway, kube):
    stream = connect(gateway, head(Reporter(kube), "Content-Length: 1000"))
    stream.settimeout(0.2)

    def answer():
        stream.sendall(b" ")
        with contextlib.suppress(TimeoutError):
            return stream.recv(1000)

    with stream:
        assert wait.until(answer, "an answer").startswith(b"HTTP/1.1 408")


@pytest.mark.slow
def test_an_idle_connection_is_closed_after_two_minutes(gateway):
    stream, start = connect(gateway, b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"), time.monotonic()
    stream.settimeout(180)
    assert until_closed(stream).startswith(b"HTTP/1.1 404")
    assert time.monotonic() - start > 115


def test_an_oversized_request_is_refused_before_it_ends(gateway, kube):
    pod = Reporter(kube)
    announced = head(pod, f"Content-Length: {10**12}")
    chunked = head(pod, "Transfer-Encoding: chunked") + (b"1000\r\n" + b" " * 0x1000 + b"\r\n") * 17
    for request in (announced, chunked):
        assert until_closed(connect(gateway, request)).startswith(b"HTTP/1.1 413")


def test_an_endless_request_is_cut_off_in_bounded_memory(gateway, kube):
    pod, memory = Reporter(kube), gateway.process.resident_bytes()
    chunk = b"10000\r\n" + b" " * 0x10000 + b"\r\n"
    for start, more in [(head(pod, "Transfer-Encoding: chunked"), chunk), (b"POST / HTTP/1.1\r\nX: ", b"x" * 0x10000)]:
        with connect(gateway, start) as stream, pytest.raises((ConnectionError, ssl.SSLError)):
            deadline = time.monotonic() + 30
            while time.monotonic() < deadline:
                stream.sendall(more)
    assert gateway.process.resident_bytes() - memory < 16 * MIB


@pytest.mark.parametrize(
    "body",
    [b"[" * 65536, b'{"other":' + b"[" * 30000 + b"]" * 30000 + b"}", b'{"other":"\xff\xfe"}', "{}".encode("utf-16")],
    ids=["unclosed", "nested", "not-utf-8", "utf-16"],
)
def test_a_malformed_body_is_refused_and_the_connection_goes_on(gateway, kube, body):
    pod = Reporter(kube)
    reply = pod.post(gateway, body)
    assert reply.status_code == 422 and reply.json()["message"].startswith("Invalid payload")
    pod.send(gateway, 1)


def test_a_replaced_certificate_is_served_and_a_half_written_one_is_not(plane, kube):
    with Gateway(plane) as gateway:

        def served():
            return ssl.get_server_certificate(("127.0.0.1", gateway.port)).encode()

        pod, old, new = Reporter(kube), served(), plane.ca.server()
        pod.send(gateway, 1)
        for count, half_written in enumerate([new.certificate[:300], new.certificate], 1):
            (gateway.cert_dir / "next").write_bytes(half_written)
            (gateway.cert_dir / "next").replace(gateway.cert_dir / "tls.crt")
            wait.until(lambda n=count: gateway.process.log().count("keeping the previous") >= n, "the reload")
            assert served() == old
        (gateway.cert_dir / "tls.key").write_bytes(new.key)
        wait.until_equal(served, new.certificate, "the certificate")
        pod.send(gateway, 2)
        pod.wait_percent(2)
