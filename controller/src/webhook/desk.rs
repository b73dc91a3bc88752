//! Where reviews are worked on: off the listener's thread, a few at a time, and the namespaces in turn.

use std::time::Duration;

use parking_lot::Mutex;
use trainyard_platform::{
    Lane,
    fair::{Tally, Tenant, Turnstile, on_behalf_of},
};

use crate::error::Error;

/// The API server waits no longer for any webhook.
const DEADLINE: Duration = Duration::from_secs(30);
/// Reviews that wait must not fill the listener's budget, or it closes connections that others share.
const MOST_BYTES: usize = 48 << 20;
const MOST_BYTES_PER_TENANT: usize = 16 << 20;

static SMALL: Lane = Lane::new("reviews");
static LARGE: Lane = Lane::new("large-reviews");

pub struct Desk {
    lane: &'static Lane,
    places: Turnstile,
    /// Of the reviews that are here.
    bytes: Mutex<Tally>,
}

/// A review's bytes, which count until it is dropped.
struct Counted<'a> {
    desk: &'a Desk,
    tenant: Tenant,
    bytes: usize,
}

impl Desk {
    /// Most of a small review's time is a wait for the API server.
    pub fn for_small() -> Self {
        Self { lane: &SMALL, places: Turnstile::new(16, 4), bytes: Mutex::default() }
    }

    /// A large review may take a few hundred MiB.
    pub fn for_large() -> Self {
        Self { lane: &LARGE, places: Turnstile::new(2, 1), bytes: Mutex::default() }
    }

    pub async fn work<T: Send + 'static>(
        &self,
        tenant: Tenant,
        bytes: usize,
        review: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        let _counted = self.count(tenant.clone(), bytes).ok_or(Error::Busy)?;
        let in_turn = async {
            let place = self.places.enter(tenant.clone()).await;
            let placed = async move {
                let _place = place;
                review.await
            };
            self.lane.run(on_behalf_of(tenant, placed)).await.map_err(Error::internal)?
        };
        tokio::time::timeout(DEADLINE, in_turn).await.unwrap_or(Err(Error::Busy))
    }

    fn count(&self, tenant: Tenant, bytes: usize) -> Option<Counted<'_>> {
        let mut held = self.bytes.lock();
        if held.total() + bytes > MOST_BYTES || held.of(&tenant) + bytes > MOST_BYTES_PER_TENANT {
            return None;
        }
        held.add(&tenant, bytes);
        Some(Counted { desk: self, tenant, bytes })
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.desk.bytes.lock().remove(&self.tenant, self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reviews_that_wait_are_bounded_for_each_namespace_and_for_all() {
        let desk = Desk::for_large();
        let arrive = |tenant: &str| desk.count(tenant.into(), 8 << 20);
        let here = ["a", "a", "a", "b", "b", "c", "c", "d"].map(arrive);
        assert_eq!(here.each_ref().map(Option::is_some), [true, true, false, true, true, true, true, false]);
        drop(here);
        assert!(arrive("a").is_some());
    }
}
