//! The serving certificate, which can be replaced while connections come in.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, anyhow, ensure};
use arc_swap::ArcSwapOption;
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};

/// Polling sees every way of replacing a file, the kubelet's swap of symbolic links included.
const POLL: Duration = Duration::from_secs(1);

/// Empty at first, when handshakes fail. Clones share one certificate.
#[derive(Debug, Clone, Default)]
pub struct Certificate(Arc<ArcSwapOption<Pair>>);

#[derive(Debug)]
struct Pair {
    key: Arc<CertifiedKey>,
    expiry: i64,
}

impl Certificate {
    /// Serves this PEM chain and key from now on. After an error, the previous ones stay.
    pub fn install(&self, chain: &[u8], key: &[u8]) -> anyhow::Result<()> {
        self.0.store(Some(Arc::new(Pair::parse(chain, key)?)));
        Ok(())
    }

    /// Serves the folder's `tls.crt` and `tls.key`, which must be good now, and later each good replacement.
    pub fn follow(&self, folder: &Path) -> anyhow::Result<()> {
        let mut files = Files::read(folder).context("--cert-dir")?;
        self.install_files(&files).with_context(|| format!("--cert-dir {}", folder.display()))?;
        let (certificate, folder) = (Arc::downgrade(&self.0), folder.to_owned());
        std::thread::Builder::new().name("certificate".into()).spawn(move || {
            while let Some(certificate) = certificate.upgrade() {
                Self(certificate).reload(&folder, &mut files);
                std::thread::sleep(POLL);
            }
        })?;
        Ok(())
    }

    /// When it expires, in Unix seconds, or `None` while there is none.
    pub fn expiry(&self) -> Option<i64> {
        self.0.load().as_ref().map(|pair| pair.expiry)
    }

    fn reload(&self, folder: &Path, last: &mut Files) {
        let read = Files::read(folder);
        let files = read.as_ref().cloned().unwrap_or_default();
        if files == *last {
            return;
        }
        *last = files;
        match read.and_then(|files| self.install_files(&files)) {
            Ok(()) => tracing::info!(expiry = self.expiry(), "serving a new certificate"),
            Err(error) => tracing::warn!(error = format!("{error:#}"), "keeping the previous certificate"),
        }
    }

    fn install_files(&self, files: &Files) -> anyhow::Result<()> {
        let pair = Pair::parse(&files.chain, &files.key)?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        ensure!(pair.expiry >= now, "tls.crt has expired; replace it");
        self.0.store(Some(Arc::new(pair)));
        Ok(())
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load().as_ref().map(|pair| pair.key.clone())
    }
}

impl Pair {
    fn parse(chain: &[u8], key: &[u8]) -> anyhow::Result<Self> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(without_bom(chain))
            .collect::<Result<_, _>>()
            .map_err(|_| anyhow!("tls.crt is damaged or cut short"))?;
        let leaf = chain.first().context("tls.crt holds no PEM certificate")?;
        let (_, leaf) = x509_parser::parse_x509_certificate(leaf).context("tls.crt is not a valid certificate")?;
        let expiry = leaf.validity().not_after.timestamp();
        let key = PrivateKeyDer::from_pem_slice(without_bom(key))
            .map_err(|_| anyhow!("tls.key holds no whole, unencrypted PEM private key"))?;
        match CertifiedKey::from_der(chain, key, &rustls::crypto::aws_lc_rs::default_provider()) {
            Ok(key) => Ok(Self { key: Arc::new(key), expiry }),
            Err(rustls::Error::InconsistentKeys(_)) => Err(anyhow!("tls.key is not the key of tls.crt")),
            Err(error) => Err(anyhow!("tls.crt and tls.key can't be used: {error}")),
        }
    }
}

fn without_bom(pem: &[u8]) -> &[u8] {
    pem.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(pem)
}

#[derive(Clone, Default, PartialEq)]
struct Files {
    chain: Vec<u8>,
    key: Vec<u8>,
}

impl Files {
    fn read(folder: &Path) -> anyhow::Result<Self> {
        let read = |name| std::fs::read(folder.join(name)).with_context(|| folder.join(name).display().to_string());
        Ok(Self { chain: read("tls.crt")?, key: read("tls.key")? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issue(year: i32) -> Files {
        let key = rcgen::KeyPair::generate().unwrap();
        let mut params = rcgen::CertificateParams::new(["localhost".into()]).unwrap();
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        Files { chain: params.self_signed(&key).unwrap().pem().into(), key: key.serialize_pem().into() }
    }

    #[test]
    fn only_a_whole_matching_unexpired_pair_replaces_the_certificate() {
        let (old, new, certificate) = (issue(2200), issue(2300), Certificate::default());
        certificate.install_files(&old).unwrap();
        let expiry = certificate.expiry();
        for (files, problem) in [
            (Files { chain: new.chain[..200].into(), ..new.clone() }, "tls.crt is damaged"),
            (Files { chain: Vec::new(), ..new.clone() }, "tls.crt holds no"),
            (Files { key: new.key[..100].into(), ..new.clone() }, "tls.key holds no"),
            (Files { key: old.key, ..new.clone() }, "tls.key is not the key"),
            (issue(2001), "tls.crt has expired"),
        ] {
            let error = certificate.install_files(&files).unwrap_err().to_string();
            assert!(error.starts_with(problem), "{error}");
            assert_eq!(certificate.expiry(), expiry);
        }
        certificate.install_files(&new).unwrap();
        assert!(certificate.expiry() > expiry);
    }
}
