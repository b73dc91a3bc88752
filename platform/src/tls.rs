//! Turns the `tls` section and `--enable-http2` into the settings of every TLS listener.

use std::sync::Arc;

use anyhow::{bail, ensure};
use rustls::{
    ServerConfig, SupportedCipherSuite,
    crypto::aws_lc_rs,
    server::NoServerSessionStorage,
    version::{TLS12, TLS13},
};
use trainyard_shared::config::{Protocol, Tls, TlsVersion};

use crate::Certificate;

pub fn server_config(tls: &Tls, http2: bool, certificate: Certificate) -> anyhow::Result<Arc<ServerConfig>> {
    let mut provider = aws_lc_rs::default_provider();
    provider.cipher_suites = suites(&tls.cipher_suites, provider.cipher_suites)?;
    let versions: &[_] = if tls.min_version == TlsVersion::V1_3 { &[&TLS13] } else { &[&TLS13, &TLS12] };
    let mut config = ServerConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(versions)?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(certificate));
    config.alpn_protocols = protocols(&tls.next_protos, http2);
    // Neither the Python clients nor the API server resume sessions, so tickets would only slow each handshake.
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Ok(Arc::new(config))
}

fn protocols(configured: &[Protocol], http2: bool) -> Vec<Vec<u8>> {
    let default: &[_] = if http2 { &[Protocol::Http2, Protocol::Http1] } else { &[Protocol::Http1] };
    let mut offered = if configured.is_empty() { default } else { configured }.to_vec();
    // Go's servers let HTTP/1.1 clients in even when they offer only h2, and rustls would turn them away.
    if !offered.contains(&Protocol::Http1) {
        offered.push(Protocol::Http1);
    }
    offered.iter().map(|protocol| if *protocol == Protocol::Http2 { "h2" } else { "http/1.1" }.into()).collect()
}

/// Go ignores the list for TLS 1.3, so a list that names none of that version's suites leaves them all on.
fn suites(names: &[String], supported: Vec<SupportedCipherSuite>) -> anyhow::Result<Vec<SupportedCipherSuite>> {
    if names.is_empty() {
        return Ok(supported);
    }
    let iana = |suite: &SupportedCipherSuite| format!("{:?}", suite.suite()).replace("TLS13_", "TLS_");
    let mut chosen = Vec::new();
    for name in names {
        // Go also knows the ChaCha20 suites without their hash.
        match supported.iter().find(|suite| [name.clone(), format!("{name}_SHA256")].contains(&iana(suite))) {
            Some(suite) => chosen.push(*suite),
            None if is_obsolete(name) => tracing::warn!(suite = name, "tls.cipherSuites: left out, as it is obsolete"),
            None => {
                let supported: Vec<_> = supported.iter().map(iana).collect();
                bail!("tls.cipherSuites: unknown suite {name:?}, expected one of {}", supported.join(", "));
            }
        }
    }
    ensure!(!chosen.is_empty(), "tls.cipherSuites: all are obsolete; add an ECDHE suite with GCM or ChaCha20");
    if chosen.iter().all(|suite| suite.tls13().is_none()) {
        chosen.extend(supported.iter().filter(|suite| suite.tls13().is_some()));
    }
    Ok(chosen)
}

/// Hardening guides still list these for Go programs, and rustls has none of them.
fn is_obsolete(name: &str) -> bool {
    name.starts_with("TLS_RSA_WITH_")
        || (name.starts_with("TLS_") && (name.contains("_CBC_") || name.contains("_RC4_")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offered(names: &[&str]) -> Result<Vec<String>, String> {
        let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
        let chosen = suites(&names, aws_lc_rs::default_provider().cipher_suites).map_err(|error| error.to_string())?;
        Ok(chosen.iter().map(|suite| format!("{:?}", suite.suite())).collect())
    }

    #[test]
    fn a_list_written_for_go_keeps_tls13_and_drops_obsolete_suites() {
        let chosen = offered(&["TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305", "TLS_RSA_WITH_AES_128_GCM_SHA256"]).unwrap();
        assert_eq!(chosen[0], "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256");
        assert!(chosen.len() == 4 && chosen[1..].iter().all(|name| name.starts_with("TLS13_")), "{chosen:?}");
    }

    #[test]
    fn the_file_beats_the_flag_and_http1_is_always_offered() {
        let (h2, h1) = (&b"h2"[..], &b"http/1.1"[..]);
        assert_eq!(protocols(&[], false), [h1]);
        assert_eq!(protocols(&[], true), [h2, h1]);
        assert_eq!(protocols(&[Protocol::Http1], true), [h1]);
        assert_eq!(protocols(&[Protocol::Http2], false), [h2, h1]);
    }

    #[test]
    fn naming_a_tls13_suite_turns_the_others_off() {
        assert_eq!(offered(&["TLS_AES_256_GCM_SHA384"]).unwrap(), ["TLS13_AES_256_GCM_SHA384"]);
    }

    #[test]
    fn a_misspelt_suite_or_an_unusable_list_is_refused() {
        assert!(offered(&["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA265"]).unwrap_err().contains("unknown suite"));
        assert!(offered(&["TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"]).unwrap_err().contains("all are obsolete"));
    }
}
