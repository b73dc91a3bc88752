//! Evidence of an outage between the pods and the gateways, which no Lease shows: many jobs stop at about the same
//! time, and nobody's report gets through.

use std::{collections::HashMap, time::Duration};

use crate::{life::Steady, object::Key};

/// Fewer jobs than this may well hang together.
const CROWD: usize = 3;
/// A shorter pause between reports isn't worth a look at every job.
const SHORTEST_OUTAGE: Duration = Duration::from_secs(1);

/// A job that is expected to report again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quiet {
    /// When it last reported, or its containers started, or this leader first saw it.
    pub(in crate::life) since: Steady,
    /// When this leader last saw its stored report change.
    pub(in crate::life) reported: Option<Steady>,
    pub(in crate::life) timeout: Duration,
}

impl Quiet {
    /// Healthy jobs report at least once in their timeout, so one outage stops them less than that apart.
    fn stopped_with(&self, other: &Self) -> bool {
        self.since.distance(other.since) < self.timeout.min(other.timeout)
    }

    fn had_stalled_by(&self, time: Steady) -> bool {
        time.since(self.since) >= self.timeout
    }
}

#[derive(Default)]
pub struct Fleet {
    jobs: HashMap<Key, Member>,
    last_report: Option<Steady>,
}

struct Member {
    quiet: Quiet,
    outage_ended: Option<Steady>,
}

impl Fleet {
    pub fn record(&mut self, job: &Key, quiet: Option<Quiet>) {
        let Some(quiet) = quiet else {
            self.jobs.remove(job);
            return;
        };
        if let Some(reported) = quiet.reported {
            self.note_report(reported);
        }
        if self.jobs.get(job).is_none_or(|known| known.quiet != quiet) {
            self.jobs.insert(job.clone(), Member { quiet, outage_ended: None });
        }
    }

    pub fn note_report(&mut self, time: Steady) {
        let pause_began = self.last_report.unwrap_or_default();
        self.last_report = self.last_report.max(Some(time));
        if time.since(pause_began) < SHORTEST_OUTAGE || !self.was_outage(pause_began, time) {
            return;
        }
        // Once for each silence, or a fleet that reports in slow bursts would shield a hung job for ever.
        for member in self.jobs.values_mut().filter(|member| !member.quiet.had_stalled_by(pause_began)) {
            member.outage_ended.get_or_insert(time);
        }
    }

    pub fn last_report(&self) -> Option<Steady> {
        self.last_report
    }

    pub fn has_company(&self, job: &Key) -> bool {
        let Some(this) = self.jobs.get(job) else { return false };
        is_crowd(self.jobs.values().filter(|other| other.quiet.stopped_with(&this.quiet)))
    }

    pub fn outage_ended(&self, job: &Key) -> Option<Steady> {
        self.jobs.get(job)?.outage_ended
    }

    /// Whether a pause in all reports was long for a crowd of jobs that were healthy when it began.
    fn was_outage(&self, began: Steady, ended: Steady) -> bool {
        let healthy = self.jobs.values().map(|member| member.quiet).filter(|job| !job.had_stalled_by(began));
        is_crowd(healthy.filter(|job| ended.since(began.max(job.since)) > job.timeout / 2))
    }
}

fn is_crowd<T>(jobs: impl Iterator<Item = T>) -> bool {
    jobs.take(CROWD).count() == CROWD
}
