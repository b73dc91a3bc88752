//! The only changes to a JobSet that exists: suspending it, resuming it, and new placement in between.

use std::time::Duration;

use serde_json::json;

use super::{Halt, Planner, companions::Provide, do_first, restart::child};
use crate::{
    api::{JobSet, TrainJob},
    health::JobSetSummary,
    life::{Action, Propagation, memory::Sweeps},
    render::{self, Companion, CompanionKind, Rendering, Settings, placement},
};

/// JobSet may make a deleted Job again from the old template in its cache, so there is a second look. There is no
/// third, or a webhook that adds a toleration to every Job would keep the job from ever resuming.
const MOST_SWEEPS: u8 = 2;
const BETWEEN_SWEEPS: Duration = Duration::from_millis(300);

impl<'a> Planner<'a> {
    pub(super) fn steer(&mut self, jobset: &JobSetSummary) -> Result<(), Halt> {
        match (self.job.suspended, jobset.suspended) {
            (true, false) => Err(set_suspend(jobset, true)),
            (true, true) if self.is_taken_over(jobset) || self.has_patches(jobset)? => Ok(()),
            (true, true) => self.place(jobset).map(drop),
            (false, true) => self.resume(jobset),
            (false, false) if self.was_moved_unseen(jobset)? => Err(set_suspend(jobset, true)),
            (false, false) => Ok(()),
        }
    }

    /// A JobSet without a fingerprint may be Kubeflow Trainer's, which a takeover must not change.
    fn is_taken_over(&self, jobset: &JobSetSummary) -> bool {
        jobset.patches.is_none() && self.job.generation == self.memory.first_generation
    }

    /// The job was suspended, moved and resumed between two looks of ours. Kueue does that when it has no pods.
    fn was_moved_unseen(&self, jobset: &JobSetSummary) -> Result<bool, Halt> {
        Ok(jobset.patches.is_some() && !jobset.has_active_pods() && !self.has_patches(jobset)?)
    }

    fn has_patches(&self, jobset: &JobSetSummary) -> Result<bool, Halt> {
        Ok(placement::in_sync(&self.decode_job()?, jobset.patches.as_deref()))
    }

    fn resume(&mut self, jobset: &JobSetSummary) -> Result<(), Halt> {
        // A resume from a stale cache would start pods that Kueue has no quota for.
        self.confirm_job()?;
        let placed = self.place(jobset)?;
        // A JobSet that was never changed has no Jobs from an older template.
        if placed.metadata.generation > Some(1) {
            self.sweep(jobset, placed)?;
        }
        Err(set_suspend(jobset, false))
    }

    /// Goes on once the suspended JobSet has the job's patches, and returns it.
    fn place(&mut self, jobset: &JobSetSummary) -> Result<&'a JobSet, Halt> {
        let live = self.whole(jobset)?;
        let job = self.decode_job()?;
        let in_sync = placement::in_sync(&job, jobset.patches.as_deref());
        // Without patches there is no fingerprint to go by, so the JobSet is compared once in each turn.
        if in_sync && (jobset.patches.is_some() || self.answers.did(|action| matches!(action, Action::Place(_)))) {
            return Ok(live);
        }
        let wanted = match self.render_for_placement(&job)? {
            Some(rendering) if placement::needs_new_jobset(&job, live, &rendering.jobset) => {
                return Err(replace(jobset, &rendering));
            }
            Some(rendering) if in_sync => rendering.jobset,
            Some(rendering) => {
                self.move_queue(&job, rendering.companions)?;
                rendering.jobset
            }
            None => placement::patched(&job, live),
        };
        let mut operations = placement::changes(live, &wanted);
        if operations.is_empty() {
            return Ok(live);
        }
        let version = &live.metadata.resource_version;
        operations.push(json!({ "op": "add", "path": "/metadata/resourceVersion", "value": version }));
        Err(Halt::first(Action::Place(operations)))
    }

    /// `None` if the snapshot is gone or broken. The job resumes even so, as far as its JobSet can tell how.
    fn render_for_placement(&mut self, job: &TrainJob) -> Result<Option<Rendering>, Halt> {
        match self.runtime() {
            Ok(runtime) => Ok(runtime.map(|runtime| render::render(job, &runtime, &Settings::default()))),
            Err(Halt::Blocked(_)) => Ok(None),
            Err(halt) => Err(halt),
        }
    }

    /// A patch may name another of Volcano's queues.
    fn move_queue(&self, job: &TrainJob, companions: Vec<Companion>) -> Result<(), Halt> {
        for mut group in companions.into_iter().filter(|companion| companion.kind == CompanionKind::VolcanoGroup) {
            // An update removes no field, so a queue that is no longer named needs Volcano's default.
            if group.content["spec"]["queue"].is_null() {
                group.content["spec"]["queue"] = json!("default");
            }
            do_first(self.provide(job, &group, Provide::Current)?)?;
        }
        Ok(())
    }

    fn whole(&self, jobset: &JobSetSummary) -> Result<&'a JobSet, Halt> {
        let live = self.answers.jobset().ok_or(Halt::first(Action::ReadJobSet))?.ok_or(Halt::Behind)?;
        let is_same = live.metadata.uid.as_ref() == Some(&jobset.uid) && live.spec.suspend == Some(true);
        if is_same { Ok(live) } else { Err(Halt::Behind) }
    }

    /// On a resume, JobSet only adds placement to the Jobs that it has. So those that have some that is no longer
    /// wanted are deleted, and JobSet makes them again.
    fn sweep(&mut self, jobset: &JobSetSummary, placed: &JobSet) -> Result<(), Halt> {
        let (generation, earlier) = (self.job.generation, self.memory.sweeps);
        let count = if earlier.generation == generation { earlier.count } else { 0 };
        if count >= MOST_SWEEPS {
            return Ok(());
        }
        let stale = self.unfinished_children(jobset)?.filter(|found| placement::is_stale(found, placed));
        let mut deletes: Vec<_> =
            stale.map(|found| Action::DeleteChild(child(found), Propagation::Background)).collect();
        if deletes.is_empty() {
            return Ok(());
        }
        deletes.retain(|delete| !self.answers.did(|done| done == delete));
        do_first(deletes)?;
        self.memory.sweeps = Sweeps { generation, count: count + 1 };
        self.wake_within(BETWEEN_SWEEPS);
        Err(Halt::Last(Vec::new()))
    }
}

fn set_suspend(jobset: &JobSetSummary, suspend: bool) -> Halt {
    Halt::first(Action::SetSuspend { uid: jobset.uid.clone(), suspend })
}

/// For a patch that JobSet won't take. The old JobSet stays unless a new one can be made.
fn replace(jobset: &JobSetSummary, rendering: &Rendering) -> Halt {
    match rendering.findings.refusal() {
        Some(refusal) => Halt::invalid(refusal),
        None => {
            Halt::Last(vec![Action::DeleteJobSet { uid: jobset.uid.clone(), propagation: Propagation::Background }])
        }
    }
}
