//! The tokens that we have seen, so that a known one costs a lookup instead of a signature check.

use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::Token;

/// Sweeping one shard keeps requests waiting for well under a millisecond.
const SHARDS: usize = 64;
/// A token ends in its signature, so its end is as good a key as all of it.
const HASHED_BYTES: usize = 32;
/// In seconds. Clients change their token at least hourly, and never use the old one again.
const IDLE: i64 = 15 * 60;

pub struct Cache {
    shards: [Mutex<Shard>; SHARDS],
    hasher: RandomState,
    bytes_per_shard: usize,
}

#[derive(Default)]
struct Shard {
    /// With when each was last used, in Unix seconds.
    tokens: HashMap<u64, (Arc<Token>, i64)>,
    bytes: usize,
}

impl Cache {
    pub fn new(most_bytes: usize) -> Self {
        let shards = std::array::from_fn(|_| Mutex::default());
        Self { shards, hasher: RandomState::new(), bytes_per_shard: most_bytes / SHARDS }
    }

    /// `job` is a namespace and a name.
    pub fn get(&self, text: &str, job: (&str, &str), now: i64) -> Option<Arc<Token>> {
        let (key, shard) = self.locate(text, job);
        let token = shard.lock().tokens.get_mut(&key).map(|(token, used)| {
            *used = now;
            token.clone()
        })?;
        // Only someone who knows the end of the signature gets this far, so the comparison's timing gives nothing away.
        (*token.text == *text && token.job.parts() == job).then_some(token)
    }

    /// Returns the token, or its equal if that got here first.
    pub fn insert(&self, token: Arc<Token>, now: i64) -> Arc<Token> {
        let (key, shard) = self.locate(&token.text, token.job.parts());
        let mut shard = shard.lock();
        match shard.tokens.get(&key) {
            Some((known, _)) if known.text == token.text && known.job == token.job => return known.clone(),
            Some(_) => return token,
            None => {}
        }
        if shard.bytes + token.text.len() > self.bytes_per_shard {
            // A forgotten token only has to be checked again.
            shard.retain(|_, _| fastrand::u8(..8) != 0);
        }
        if shard.bytes + token.text.len() <= self.bytes_per_shard {
            shard.bytes += token.text.len();
            shard.tokens.insert(key, (token.clone(), now));
        }
        token
    }

    pub fn sweep(&self, now: i64) {
        for shard in &self.shards {
            shard
                .lock()
                .retain(|token, used| now < token.lifetime.expires && (now - used < IDLE || token.is_refused()));
        }
    }

    pub fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.lock().tokens.len()).sum()
    }

    fn locate(&self, text: &str, job: (&str, &str)) -> (u64, &Mutex<Shard>) {
        let key = self.hasher.hash_one((&text.as_bytes()[text.len().saturating_sub(HASHED_BYTES)..], job));
        (key, &self.shards[key as usize % SHARDS])
    }
}

impl Shard {
    fn retain(&mut self, keep: impl Fn(&Token, i64) -> bool) {
        self.tokens.retain(|_, (token, used)| keep(token, *used));
        self.bytes = self.tokens.values().map(|(token, _)| token.text.len()).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{auth::Lifetime, job::JobKey};

    fn token(text: &str) -> Arc<Token> {
        Arc::new(Token::new(text, JobKey::new("team", "job"), Lifetime { issued: 0, expires: 3600 }))
    }

    #[test]
    fn a_hit_needs_the_whole_token_and_the_same_job() {
        let (cache, end) = (Cache::new(1 << 20), "s".repeat(HASHED_BYTES));
        cache.insert(token(&format!("a{end}")), 0);
        assert!(cache.get(&format!("a{end}"), ("team", "job"), 0).is_some());
        assert!(cache.get(&format!("b{end}"), ("team", "job"), 0).is_none());
        assert!(cache.get(&format!("a{end}"), ("team", "other"), 0).is_none());
    }

    #[test]
    fn it_stays_within_its_bytes() {
        let cache = Cache::new(SHARDS * 100);
        for number in 0..10_000 {
            cache.insert(token(&format!("{number:010}")), 0);
        }
        assert!((SHARDS * 5..=SHARDS * 10).contains(&cache.len()), "{}", cache.len());
    }

    #[test]
    fn an_idle_token_is_forgotten_but_a_refusal_lasts_until_expiry() {
        let cache = Cache::new(1 << 20);
        cache.insert(token("idle"), 0);
        cache.insert(token("refused"), 0).record_verdict(tokio::time::Instant::now(), false);
        let left = [IDLE - 1, IDLE, 3600].map(|now| {
            cache.sweep(now);
            cache.len()
        });
        assert_eq!(left, [2, 1, 0]);
    }
}
