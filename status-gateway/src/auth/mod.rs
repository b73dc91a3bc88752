//! Who may report for a job. A token's claims and signature get its report held; only a TokenReview gets it written.

mod cache;
mod claims;
mod keys;
mod reviews;
mod token;

use std::{sync::Arc, time::Duration};

#[cfg(test)]
pub use self::claims::Lifetime;
use self::{
    cache::Cache,
    keys::{Keys, Signature},
};
pub use self::{
    reviews::Reviews,
    token::{Standing, Token},
};
use crate::{
    api::Api,
    clock::{Clock, Moment},
    job::JobKey,
    metrics::Metrics,
};

/// A pod's token has about 1,200 bytes.
const LONGEST_TOKEN: usize = 8192;
const KNOWN_BYTES: usize = 256 << 20;
const UNCHECKED_BYTES: usize = 4 << 20;
const SWEEP_EVERY: Duration = Duration::from_secs(60);

pub enum Denial {
    Forbidden,
    /// Neither its signature nor a review could be had in time.
    Undecided,
}

pub struct Authenticator {
    api: Api,
    keys: Arc<Keys>,
    reviews: Arc<Reviews>,
    /// Tokens that the API server issued.
    known: Cache,
    /// Tokens that anyone could have made. They are kept apart, so that a flood of them pushes out no known one.
    unchecked: Cache,
    metrics: Arc<Metrics>,
}

impl Authenticator {
    pub async fn start(api: Api, clock: Clock, reviews: Arc<Reviews>, metrics: Arc<Metrics>) -> Arc<Self> {
        let (known, unchecked) = (Cache::new(KNOWN_BYTES), Cache::new(UNCHECKED_BYTES));
        let auth = Arc::new(Self { keys: Keys::load(api.clone()).await, api, reviews, known, unchecked, metrics });
        let swept = auth.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_EVERY).await;
                let seconds = swept.api.time().seconds(clock.now());
                swept.known.sweep(seconds);
                swept.unchecked.sweep(seconds);
            }
        });
        auth
    }

    /// `job` is a namespace and a name.
    pub async fn authenticate(&self, text: &str, job: (&str, &str), now: Moment) -> Result<Arc<Token>, Denial> {
        if text.len() > LONGEST_TOKEN {
            return Err(Denial::Forbidden);
        }
        let seconds = self.api.time().seconds(now);
        let token = match self.known.get(text, job, seconds) {
            Some(token) => {
                self.metrics.token_hits.inc();
                token
            }
            None => {
                self.metrics.token_misses.inc();
                // Boxed, because every request's future would otherwise be as large as this rare one.
                self.known.insert(Box::pin(self.verify(text, JobKey::new(job.0, job.1), now)).await?, seconds)
            }
        };
        if seconds >= token.lifetime.expires {
            return Err(Denial::Forbidden);
        }
        self.reviews.on_arrival(&token, now.instant).await;
        if token.is_refused() { Err(Denial::Forbidden) } else { Ok(token) }
    }

    pub fn known_tokens(&self) -> usize {
        self.known.len()
    }

    async fn verify(&self, text: &str, job: JobKey, now: Moment) -> Result<Arc<Token>, Denial> {
        let seconds = self.api.time().seconds(now);
        let lifetime = claims::check(text, &job, seconds).ok_or(Denial::Forbidden)?;
        let token = || Arc::new(Token::new(text, job, lifetime));
        match self.keys.check(text).await {
            Signature::Good => Ok(token()),
            Signature::Bad => Err(Denial::Forbidden),
            Signature::Unchecked => {
                let token = self.unchecked.insert(token(), seconds);
                match self.reviews.before_accepting(&token, now.instant).await {
                    Standing::Reviewed => Ok(token),
                    Standing::Refused => Err(Denial::Forbidden),
                    Standing::Unreviewed => Err(Denial::Undecided),
                }
            }
        }
    }
}
