//! OpenID discovery, for clusters whose tokens are issued by something other than the API server.
//!
//! The issuer's address comes from the configuration or the API server, and never from a token. It gets no credentials.

use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::{Client, Url};
use serde::{Deserialize, de::DeserializeOwned};
use trainyard_shared::config::TokenIssuer;

use super::key_set::Published;
use crate::{api::Api, trust};

const DISCOVERY: &str = "/.well-known/openid-configuration";
const DEADLINE: Duration = Duration::from_secs(5);
/// A key takes under 1 KiB.
const LARGEST_DOCUMENT: usize = 1 << 20;

#[derive(Deserialize)]
struct Discovery {
    issuer: String,
    jwks_uri: String,
}

pub struct Issuer {
    settings: TokenIssuer,
    api_url: Option<Url>,
}

impl Issuer {
    pub fn new(settings: &TokenIssuer, api_url: &str) -> Self {
        Self { settings: settings.clone(), api_url: api_url.parse().ok() }
    }

    /// `None` if the API server is its own issuer.
    pub async fn keys(&self, api: &Api) -> anyhow::Result<Option<Published>> {
        let issuer = match &self.settings.url {
            Some(url) => url.clone(),
            None => match api.get::<Discovery>(DISCOVERY).await.context(DISCOVERY)?.issuer {
                issuer if self.is_api_server(&issuer) => return Ok(None),
                issuer => issuer,
            },
        };
        let (issuer, client) = (issuer.trim_end_matches('/'), self.client().await?);
        let discovery: Discovery = download(&client, &format!("{issuer}{DISCOVERY}")).await?;
        let own_name = discovery.issuer.trim_end_matches('/');
        ensure!(own_name == issuer, "{issuer} describes another issuer, {own_name:.200}");
        download(&client, &discovery.jwks_uri).await.map(Some)
    }

    fn is_api_server(&self, issuer: &str) -> bool {
        let Ok(issuer) = issuer.parse::<Url>() else { return false };
        let is_its_service = issuer.domain().is_some_and(|host| host.starts_with("kubernetes.default.svc"));
        is_its_service || self.api_url.as_ref().is_some_and(|api| api.origin() == issuer.origin())
    }

    /// Fetches are rare, so each reads the trusted roots afresh, and none keeps them in memory.
    async fn client(&self) -> anyhow::Result<Client> {
        let builder = Client::builder().https_only(true).timeout(DEADLINE);
        trust::client(builder, "statusServer.tokenIssuer.caFile", self.settings.ca_file.as_deref()).await
    }
}

async fn download<T: DeserializeOwned>(client: &Client, url: &str) -> anyhow::Result<T> {
    let (mut response, mut body) = (client.get(url).send().await?.error_for_status()?, Vec::new());
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= LARGEST_DOCUMENT, "{url:.200} is larger than 1 MiB");
    }
    serde_json::from_slice(&body).with_context(|| format!("{url:.200}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_server_is_known_by_its_service_or_our_address_for_it() {
        let issuer = Issuer::new(&TokenIssuer::default(), "https://10.0.0.1:443/");
        for own in
            ["https://kubernetes.default.svc", "https://kubernetes.default.svc.cluster.local", "https://10.0.0.1"]
        {
            assert!(issuer.is_api_server(own), "{own}");
        }
        for other in ["https://10.0.0.1:8443", "https://oidc.example.com/id/kubernetes.default.svc", "kubernetes/a"] {
            assert!(!issuer.is_api_server(other), "{other}");
        }
    }
}
