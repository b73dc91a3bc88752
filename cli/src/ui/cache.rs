//! Keeps answers for a moment, so that open pages are gentle on the API server.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::OnceCell, time::Instant};

/// It holds at most `MOST` values.
pub struct Cache<V, const MOST: usize> {
    entries: Mutex<HashMap<String, Entry<V>>>,
}

struct Entry<V> {
    expiry: Instant,
    value: Arc<OnceCell<V>>,
}

impl<V, const MOST: usize> Default for Cache<V, MOST> {
    fn default() -> Self {
        Self { entries: Mutex::default() }
    }
}

impl<V: Clone, const MOST: usize> Cache<V, MOST> {
    /// Callers that come while the value is being made wait for the same one.
    pub async fn get(&self, key: &str, life: Duration, make: impl Future<Output = V>) -> V {
        self.cell(key, life).get_or_init(|| make).await.clone()
    }

    fn cell(&self, key: &str, life: Duration) -> Arc<OnceCell<V>> {
        let (mut entries, now) = (self.entries.lock(), Instant::now());
        entries.retain(|_, entry| entry.expiry > now);
        if entries.len() >= MOST && !entries.contains_key(key) {
            let next_to_expire = entries.iter().min_by_key(|(_, entry)| entry.expiry).map(|(key, _)| key.clone());
            entries.remove(&next_to_expire.unwrap_or_default());
        }
        entries.entry(key.into()).or_insert_with(|| Entry { expiry: now + life, value: Arc::default() }).value.clone()
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    const LIFE: Duration = Duration::from_secs(10);

    async fn slowly(value: u8) -> u8 {
        sleep(Duration::from_secs(1)).await;
        value
    }

    #[tokio::test(start_paused = true)]
    async fn a_value_is_made_once_in_its_life() {
        let cache = Cache::<u8, 2>::default();
        assert_eq!(tokio::join!(cache.get("a", LIFE, slowly(1)), cache.get("a", LIFE, slowly(2))), (1, 1));
        sleep(LIFE).await;
        assert_eq!(cache.get("a", LIFE, slowly(3)).await, 3);
    }

    #[tokio::test(start_paused = true)]
    async fn a_full_cache_drops_its_oldest_value() {
        let cache = Cache::<u8, 2>::default();
        for key in ["a", "b", "c"] {
            cache.get(key, LIFE, slowly(1)).await;
        }
        assert_eq!((cache.get("b", LIFE, slowly(2)).await, cache.get("a", LIFE, slowly(2)).await), (1, 2));
    }
}
