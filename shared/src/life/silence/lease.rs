//! What a gateway replica says in its Lease. Its times are by its own clock, so only their differences are read.

use std::{collections::BTreeSet, time::Duration};

use k8s_openapi::{api::coordination::v1::Lease, jiff::Timestamp};
use serde::Deserialize;

use crate::{
    life::time::span,
    names::annotation::{FLUSHED, LAST_REPORT, OTHERS_WRITTEN_UNTIL, UNWRITABLE, WRITTEN_UNTIL},
    object::Key,
};

/// An older report was told of by an earlier renewal.
const RECENT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Lease")]
pub struct GatewayLease {
    pub(super) uid: String,
    /// It changes when the replica was interrupted or started again.
    pub(super) term: Option<Timestamp>,
    /// It changes with each renewal.
    pub(super) renewal: Timestamp,
    pub(super) lasts: Duration,
    /// Each report that it received this long before the renewal is stored, but for those of `unwritable`.
    pub(super) lag: Duration,
    pub(super) unwritable: BTreeSet<Key>,
    /// It has stopped, and lost nothing.
    pub(super) flushed: bool,
    report_age: Option<Duration>,
}

impl GatewayLease {
    /// How long before the renewal the replica last accepted a report, if that is news.
    pub(super) fn recent_report(&self) -> Option<Duration> {
        self.report_age.filter(|age| *age <= RECENT)
    }
}

impl From<Lease> for GatewayLease {
    fn from(Lease { metadata, spec }: Lease) -> Self {
        let (spec, annotations) = (spec.unwrap_or_default(), metadata.annotations.unwrap_or_default());
        let renewal = spec.renew_time.map(|time| time.0).unwrap_or_default();
        let age = |key: &str| Some(span(annotations.get(key)?.parse().ok()?, renewal));
        let listed = annotations.get(UNWRITABLE).into_iter().flat_map(|jobs| jobs.split(','));
        let unwritable =
            listed.filter_map(|job| job.split_once('/')).map(|(namespace, name)| Key::new(namespace, name));
        Self {
            uid: metadata.uid.unwrap_or_default(),
            term: spec.acquire_time.map(|time| time.0),
            renewal,
            lasts: Duration::from_secs(spec.lease_duration_seconds.and_then(|it| it.try_into().ok()).unwrap_or(0)),
            // One that doesn't say how far it has written vouches for nothing.
            lag: age(OTHERS_WRITTEN_UNTIL).or_else(|| age(WRITTEN_UNTIL)).unwrap_or(Duration::MAX),
            unwritable: unwritable.collect(),
            flushed: annotations.get(FLUSHED).is_some_and(|flushed| flushed == "true"),
            report_age: age(LAST_REPORT),
        }
    }
}
