//! A job's turn to be written.

use std::sync::Arc;

use super::{Held, Queue, slot::Slot};
use crate::job::{Job, JobKey};

pub struct Write {
    pub job: JobKey,
    /// The precondition: the version whose stored report this one is known to beat.
    pub version: Box<str>,
    pub report: Held,
}

/// While it lasts, the job is in no line and its reports stay held. Unless it ends in `stored`, the job backs off.
pub struct Claim {
    pub(super) queue: Arc<Queue>,
    pub(super) job: JobKey,
    pub(super) uid: Box<str>,
    pub(super) succeeded: bool,
}

impl Claim {
    pub fn newest(&self) -> Option<Held> {
        self.with_slot(|slot| slot.held().first().cloned())?
    }

    /// The newest report that may be written.
    pub fn write(&self) -> Option<Write> {
        self.with_slot(|slot| {
            let report = slot.prepare_write(self.queue.clock.now())?;
            Some(Write { job: self.job.clone(), version: slot.job.version.clone(), report })
        })?
    }

    pub fn stored(&mut self, write: &Write, job: Job) {
        self.succeeded = true;
        // Only into the slot that is there: the watch may already have said that the job is deleted.
        let (queue, now) = (&self.queue, self.queue.clock.now());
        self.with_slot(|slot| {
            slot.succeed(write.report.stamp);
            if !job.is_older_than(&slot.job) {
                slot.update(job, now, &queue.metrics.dropped);
            }
        });
    }

    pub fn gone(&self) {
        self.queue.forget(&self.job, &self.uid);
    }

    /// Gives `None` once the job is gone, or is another of the same name.
    fn with_slot<T>(&self, change: impl FnOnce(&mut Slot) -> T) -> Option<T> {
        self.queue.change(&mut self.queue.state.lock(), &self.job, |slot| {
            (slot.job.uid == self.uid).then(|| {
                slot.prune(&self.queue.metrics.dropped);
                change(slot)
            })
        })?
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.with_slot(|slot| {
            slot.claimed = false;
            if !self.succeeded {
                slot.fail(tokio::time::Instant::now());
            }
        });
    }
}
