//! The API server's public keys, with which a forged token is refused at no cost to the API server.

use std::{collections::HashMap, sync::Arc, time::Duration};

use arc_swap::ArcSwap;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};

use crate::api::{Api, Failure};

/// However many unknown key ids come.
const FETCH_AT_MOST_EVERY: Duration = Duration::from_secs(5);
const FETCH_WAIT: Duration = Duration::from_secs(2);

pub enum Signature {
    Good,
    Bad,
    /// The cluster's keys can't be had.
    Unchecked,
}

pub struct Keys {
    api: Api,
    by_id: ArcSwap<HashMap<String, DecodingKey>>,
    /// When the last fetch began, and a channel that closes when it ends.
    fetch: Mutex<Option<(Instant, watch::Receiver<()>)>>,
}

impl Keys {
    pub async fn load(api: Api) -> Arc<Self> {
        let keys = Arc::new(Self { api, by_id: ArcSwap::default(), fetch: Mutex::default() });
        // This fetch doesn't count towards the limit: a key may be added right after we start.
        let _ = tokio::time::timeout(FETCH_WAIT, keys.fetch(true)).await;
        keys
    }

    pub async fn check(self: &Arc<Self>, token: &str) -> Signature {
        let Ok(header) = jsonwebtoken::decode_header(token) else { return Signature::Bad };
        let id = header.kid.unwrap_or_default();
        if !self.by_id.load().contains_key(&id) {
            self.refresh().await;
        }
        let keys = self.by_id.load();
        let Some(key) = keys.get(&id) else {
            return if keys.is_empty() { Signature::Unchecked } else { Signature::Bad };
        };
        // The key, not the token, chooses the family of algorithms. The claims have been checked already.
        let mut validation = Validation::new_for_family(key.family());
        validation.validate_aud = false;
        validation.validate_exp = false;
        match jsonwebtoken::decode::<IgnoredAny>(token, key, &validation) {
            Ok(_) => Signature::Good,
            Err(_) => Signature::Bad,
        }
    }

    async fn refresh(self: &Arc<Self>) {
        let (began, mut ended) = {
            let mut fetch = self.fetch.lock();
            fetch.take_if(|(began, _)| began.elapsed() >= FETCH_AT_MOST_EVERY);
            let start = || {
                let (keys, (running, ended)) = (self.clone(), watch::channel(()));
                self.api.spawn(async move {
                    keys.fetch(false).await;
                    drop(running);
                });
                (Instant::now(), ended)
            };
            fetch.get_or_insert_with(start).clone()
        };
        let _ = timeout_at(began + FETCH_WAIT, ended.changed()).await;
    }

    /// After a failure, the keys that we had stay.
    async fn fetch(&self, is_first: bool) {
        let keys = self.api.signing_keys().await.and_then(|keys| {
            let usable =
                keys.iter().filter_map(|key| Some((key.common.key_id.clone()?, DecodingKey::from_jwk(key).ok()?)));
            // A published secret would let anyone sign.
            let keys: HashMap<_, _> = usable.filter(|(_, key)| key.family() != AlgorithmFamily::Hmac).collect();
            if keys.is_empty() { Err(Failure::other("it holds no usable key")) } else { Ok(keys) }
        });
        match keys {
            Ok(keys) => self.by_id.store(Arc::new(keys)),
            Err(error) if is_first => {
                tracing::warn!(%error, "can't get /openid/v1/jwks, so each new token must first pass a TokenReview");
            }
            Err(error) => tracing::debug!(%error, "can't get /openid/v1/jwks"),
        }
    }
}
