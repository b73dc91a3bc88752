//! Who may report for a job. A token's claims and signature get its report held; only a TokenReview gets it written.
//!
//! Where we can't check the signature, as on some managed clusters, the review comes first.

mod cache;
mod claims;
mod header;
mod issuer;
mod key_set;
mod keys;
mod reviews;
mod token;

use std::{sync::Arc, time::Duration};

#[cfg(test)]
pub use self::claims::Lifetime;
use self::{cache::Cache, header::Header, keys::Signature};
pub use self::{
    keys::Keys,
    reviews::Reviews,
    token::{Standing, Token},
};
use crate::{
    api::Api,
    clock::{Clock, Moment},
    job::JobKey,
    metrics::Metrics,
    queue::Queue,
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
    keys: Keys,
    reviews: Arc<Reviews>,
    queue: Arc<Queue>,
    /// Tokens that the API server issued.
    known: Cache,
    /// Tokens that anyone could have made. They are kept apart, so that a flood of them pushes out no known one.
    unchecked: Cache,
    metrics: Arc<Metrics>,
}

impl Authenticator {
    pub fn start(
        api: Api,
        clock: Clock,
        keys: Keys,
        reviews: Arc<Reviews>,
        queue: Arc<Queue>,
        metrics: Arc<Metrics>,
    ) -> Arc<Self> {
        let (known, unchecked) = (Cache::new(KNOWN_BYTES), Cache::new(UNCHECKED_BYTES));
        let auth = Arc::new(Self { api, keys, reviews, queue, known, unchecked, metrics });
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
        let header = Header::of(text).ok_or(Denial::Forbidden)?;
        let lifetime = claims::check(text, &job, seconds).ok_or(Denial::Forbidden)?;
        let token = || Arc::new(Token::new(text, self.queue.shared_key(job), lifetime));
        match self.keys.check(text, &header) {
            Signature::Good => Ok(token()),
            Signature::Bad => Err(Denial::Forbidden),
            Signature::Unchecked => {
                let token = self.unchecked.insert(token(), seconds);
                self.judge_unchecked(&token, &header, now).await.map(|()| token)
            }
        }
    }

    /// By its review, or by a key that is fetched meanwhile. So an issuer that doesn't answer delays nobody.
    async fn judge_unchecked(&self, token: &Arc<Token>, header: &Header, now: Moment) -> Result<(), Denial> {
        let job_exists = self.queue.created(&token.job).is_some();
        let standing = tokio::select! {
            biased;
            is_good = self.keys.check_with_new_keys(&token.text, header) => {
                return if is_good { Ok(()) } else { Err(Denial::Forbidden) };
            }
            standing = self.reviews.before_accepting(token, job_exists, now.instant) => standing,
        };
        match standing {
            Standing::Reviewed => Ok(()),
            Standing::Refused => Err(Denial::Forbidden),
            Standing::Unreviewed => Err(Denial::Undecided),
        }
    }
}
