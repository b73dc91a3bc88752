//! HTTP clients for servers other than the API server.

use anyhow::{Context, ensure};
use reqwest::{Certificate, Client, ClientBuilder};

/// It trusts the system's CAs, and those in `ca_file`, which is the value of the configuration's `key`.
pub async fn client(mut builder: ClientBuilder, key: &str, ca_file: Option<&str>) -> anyhow::Result<Client> {
    if let Some(path) = ca_file {
        let field = || format!("{key} {path}");
        let roots = Certificate::from_pem_bundle(&tokio::fs::read(path).await.with_context(field)?);
        let roots = roots.with_context(field)?;
        ensure!(!roots.is_empty(), "{} holds no PEM certificate", field());
        builder = builder.tls_certs_merge(roots);
    }
    Ok(tokio::task::spawn_blocking(|| builder.build()).await??)
}
