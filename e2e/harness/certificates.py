"""A certificate authority for tests."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

Key = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
VERSION_3 = bytes.fromhex("a003020102")
ECDSA_WITH_SHA256 = bytes.fromhex("300a06082a8648ce3d040302")


def new_key(use_rsa: bool = False) -> Key:
    return rsa.generate_private_key(65537, 2048) if use_rsa else ec.generate_private_key(ec.SECP256R1())


def key_pem(key: Key) -> bytes:
    """RSA keys are PKCS#1, as Kubeflow Trainer writes them. Others are PKCS#8."""
    formats = serialization.PrivateFormat
    form = formats.TraditionalOpenSSL if isinstance(key, rsa.RSAPrivateKey) else formats.PKCS8
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())


def public_pem(key: Key) -> bytes:
    return key.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


@dataclass(frozen=True)
class Leaf:
    certificate: bytes
    key: bytes

    def write(self, folder: Path) -> Path:
        """Writes `tls.crt` and `tls.key`, and returns the folder."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "tls.key").write_bytes(self.key)
        (folder / "tls.crt").write_bytes(self.certificate)
        return folder


class Authority:
    def __init__(self, name: str = "e2e-ca", use_rsa: bool = False, age: timedelta = timedelta()) -> None:
        self.key = new_key(use_rsa)
        self._subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
        usages = dict.fromkeys(["content_commitment", "key_encipherment", "data_encipherment", "key_agreement"], False)
        usage = x509.KeyUsage(
            digital_signature=True,
            key_cert_sign=True,
            crl_sign=True,
            encipher_only=False,
            decipher_only=False,
            **usages,
        )
        builder = self._builder(self._subject, self.key, timedelta(days=3650), age).add_extension(usage, critical=True)
        self.pem = self._sign(
            builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True), self.key
        )

    def server(self, *names: str, address: str = "127.0.0.1", lifetime: timedelta = timedelta(days=30)) -> Leaf:
        """A certificate for `localhost`, the address and the given DNS names."""
        hosts = [x509.IPAddress(ipaddress.ip_address(address)), *(x509.DNSName(name) for name in ("localhost", *names))]
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "localhost")])
        return self._leaf(subject, x509.SubjectAlternativeName(hosts), lifetime)

    def client(self, user: str, groups: Sequence[str]) -> Leaf:
        parts = [(NameOID.COMMON_NAME, user), *((NameOID.ORGANIZATION_NAME, group) for group in groups)]
        subject = x509.Name([x509.NameAttribute(*part) for part in parts])
        return self._leaf(subject, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH]), timedelta(days=30))

    def version_1_client(self, user: str) -> Leaf:
        """X.509 version 1, as `openssl x509 -req` long made them. The library builds only version 3."""
        key = new_key()
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, user)])
        made = self._builder(subject, key, timedelta(days=30)).sign(self.key, hashes.SHA256())
        # Without extensions, it differs from version 1 only in the field that says so, which comes first.
        _, fields = made.tbs_certificate_bytes.split(VERSION_3, 1)
        assert isinstance(self.key, ec.EllipticCurvePrivateKey)
        signed = _der(0x30, fields)
        signature = _der(0x03, b"\0" + self.key.sign(signed, ec.ECDSA(hashes.SHA256())))
        certificate = x509.load_der_x509_certificate(_der(0x30, signed + ECDSA_WITH_SHA256 + signature))
        return Leaf(certificate.public_bytes(serialization.Encoding.PEM), key_pem(key))

    def _leaf(self, subject: x509.Name, purpose: x509.ExtensionType, lifetime: timedelta) -> Leaf:
        key = new_key()
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())
        builder = self._builder(subject, key, lifetime).add_extension(purpose, False).add_extension(issuer, False)
        return Leaf(self._sign(builder, key), key_pem(key))

    def _builder(
        self, subject: x509.Name, key: Key, lifetime: timedelta, age: timedelta = timedelta()
    ) -> x509.CertificateBuilder:
        now = datetime.now(UTC) - age
        return (
            x509.CertificateBuilder()
            .issuer_name(self._subject)
            .subject_name(subject)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(minutes=5))
            .not_valid_after(now + lifetime)
        )

    def _sign(self, builder: x509.CertificateBuilder, key: Key) -> bytes:
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        return builder.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _der(tag: int, content: bytes) -> bytes:
    size = len(content).to_bytes((len(content).bit_length() + 7) // 8)
    return bytes([tag]) + (size if len(content) < 128 else bytes([0x80 + len(size)]) + size) + content
