//! Restarts a stalled job as a group: its Jobs are deleted, and JobSet makes them again. `spec.suspend` stays Kueue's.
//!
//! The restart is recorded on the JobSet, then counted in the status, and then carried out. A controller that dies at
//! any point leaves enough for the next to finish it, once.

use super::{Halt, Planner, do_first};
use crate::{
    health::{JobSetSummary, Observation, Reason, Restart},
    life::{Action, Child, Propagation},
    object::Owned,
    render::placement::ChildJob,
};

impl<'a> Planner<'a> {
    pub(super) fn record_restart(&self) -> Result<(), Halt> {
        let Some(jobset) = self.facts.own_jobset() else { return Ok(()) };
        let jobs = self.unfinished_children(jobset)?.map(|found| found.uid.clone()).collect();
        // A report may have come since the stall was stored, and a write to the JobSet can't be made to depend on that.
        let fresh = self.answers.job().ok_or(Halt::first(Action::ReadJob))?;
        if fresh.is_none_or(|fresh| fresh.version != self.job.version) {
            return Err(Halt::Behind);
        }
        let restart = Restart { attempt: self.job.status.restarts.unwrap_or(0).saturating_add(1), jobs };
        Err(Halt::first(Action::RecordRestart { uid: jobset.uid.clone(), restart }))
    }

    pub(super) fn replace_stalled_jobs(&mut self, seen: &Observation) -> Result<(), Halt> {
        let Some(jobset @ JobSetSummary { restart: Some(restart), .. }) = seen.jobset else { return Ok(()) };
        let has_old_pods =
            || seen.pods.iter().any(|pod| pod.deleted.is_none() && restart.replaces(pod.job_uid.as_deref()));
        let may_be_unfinished = seen.recorded_reason() == Some(Reason::StallRestart) || has_old_pods();
        if self.memory.restarted >= restart.attempt || !may_be_unfinished {
            return Ok(());
        }
        let is_old = |found: &&ChildJob| !found.deleting && restart.replaces(Some(&found.uid));
        let mut actions: Vec<_> = self.unfinished_children(jobset)?.filter(is_old).flat_map(retire).collect();
        actions.retain(|action| !self.answers.did(|done| done == action));
        do_first(actions)?;
        self.memory.restarted = restart.attempt;
        Ok(())
    }

    pub(super) fn unfinished_children(
        &self,
        jobset: &JobSetSummary,
    ) -> Result<impl Iterator<Item = &'a ChildJob>, Halt> {
        let labelled = self.answers.children().ok_or(Halt::first(Action::ReadChildren))?;
        Ok(labelled.iter().filter(|found| found.belongs_to(&jobset.uid) && !found.has_finished))
    }
}

/// In the foreground, so that old and new pods never run side by side. But a Job that waits for its pods counts them
/// as failures, and if that fails the Job, JobSet fails the job.
fn retire(job: &ChildJob) -> Vec<Action> {
    if job.is_strict {
        return vec![Action::DeleteChild(child(job), Propagation::Background)];
    }
    vec![Action::LiftBackoffLimit(child(job)), Action::DeleteChild(child(job), Propagation::Foreground)]
}

pub(super) fn child(job: &ChildJob) -> Child {
    Child { name: job.name.clone(), uid: job.uid.clone() }
}
