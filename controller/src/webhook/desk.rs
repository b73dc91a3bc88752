//! Where reviews are worked on: off the listener's thread, a few at a time, and the namespaces in turn.

use std::time::Duration;

use kube::Client;
use trainyard_platform::{
    ApiServer, Lane, Limiter,
    fair::{Tenant, Turnstile, on_behalf_of},
};

use crate::error::Error;

/// The API server waits no longer for any webhook.
const DEADLINE: Duration = Duration::from_secs(30);
/// A namespace's reviews that wait may not fill the listener's budget, or connections that others share are closed.
const MOST_WAITING_BYTES: usize = 16 << 20;

static SMALL: Lane = Lane::new("reviews");
static LARGE: Lane = Lane::new("large-reviews");

pub struct Desk {
    lane: &'static Lane,
    places: Turnstile,
    pub client: Client,
    /// Whether large text may be decoded here.
    pub has_room: bool,
}

impl Desk {
    /// Most of a small review's time is a wait for the API server.
    pub fn for_small(api: &ApiServer, budget: Limiter) -> anyhow::Result<Self> {
        Ok(Self { lane: &SMALL, places: Turnstile::new(16, 4), client: api.client(Some(budget))?, has_room: false })
    }

    /// A large review may take a few hundred MiB.
    pub fn for_large(api: &ApiServer, budget: Limiter) -> anyhow::Result<Self> {
        Ok(Self { lane: &LARGE, places: Turnstile::new(2, 1), client: api.client(Some(budget))?, has_room: true })
    }

    pub async fn work<T: Send + 'static>(
        &self,
        tenant: Tenant,
        bytes: usize,
        review: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        if self.places.waiting(&tenant) * bytes > MOST_WAITING_BYTES {
            return Err(Error::Busy);
        }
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
}
