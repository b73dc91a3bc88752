//! The only changes to a JobSet that exists: suspending it, resuming it, and new placement in between.

use std::time::Duration;

use serde_json::json;

use super::{Halt, Planner, companions::Provide, do_first, restart::child};
use crate::{
    api::{JobSet, TrainJob},
    health::JobSetSummary,
    life::{
        Action, Propagation,
        memory::{KnownPatches, Patches, Sweeps},
    },
    manifest::{self, Unreadable},
    render::{
        self, Companion, CompanionKind, Rendering, Settings,
        placement::{self, Placements},
    },
};

/// JobSet may make a deleted Job again from the old template in its cache, so there is a second look. There is no
/// third, or a webhook that adds a toleration to every Job would keep the job from ever resuming.
const MOST_SWEEPS: u8 = 2;
const BETWEEN_SWEEPS: Duration = Duration::from_millis(300);

impl Planner<'_> {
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
    fn was_moved_unseen(&mut self, jobset: &JobSetSummary) -> Result<bool, Halt> {
        Ok(jobset.patches.is_some() && !jobset.has_active_pods() && !self.has_patches(jobset)?)
    }

    /// A job that is too large to decode counts as having them.
    fn has_patches(&mut self, jobset: &JobSetSummary) -> Result<bool, Halt> {
        let generation = self.job.generation;
        let known = match self.memory.patches.clone().filter(|known| known.generation == generation) {
            Some(known) => known,
            None => {
                let fingerprint = self.decode_running_job()?.as_ref().map(placement::fingerprint);
                KnownPatches { generation, patches: fingerprint.map_or(Patches::Unknown, Patches::Fingerprint) }.into()
            }
        };
        self.memory.patches = self.job.spec.is_large().then(|| known.clone());
        Ok(match &known.patches {
            Patches::Fingerprint(fingerprint) => *fingerprint == jobset.patches,
            Patches::Unknown => true,
        })
    }

    fn resume(&mut self, jobset: &JobSetSummary) -> Result<(), Halt> {
        // A resume from a stale cache would start pods that Kueue has no quota for.
        self.confirm_job()?;
        // A JobSet that was never changed has no Jobs from an older template.
        if let Some(placed) = self.place(jobset)?.filter(|placed| placed.metadata.generation > Some(1)) {
            self.sweep(jobset, &placed)?;
        }
        Err(set_suspend(jobset, false))
    }

    /// Goes on once the suspended JobSet has the job's patches, and returns it. If either is too large to decode, it
    /// stays as it is.
    fn place(&mut self, jobset: &JobSetSummary) -> Result<Option<JobSet>, Halt> {
        let Some(job) = self.decode_running_job()? else { return Ok(None) };
        let Some(live) = self.whole(jobset)? else { return Ok(None) };
        let in_sync = placement::in_sync(&job, jobset.patches.as_deref());
        // Without patches there is no fingerprint to go by, so the JobSet is compared once in each turn.
        if in_sync && (jobset.patches.is_some() || self.answers.did(|action| matches!(action, Action::Place(_)))) {
            return Ok(Some(live));
        }
        let wanted = match self.render_for_placement(&job)? {
            Some(rendering) if placement::needs_new_jobset(&job, &live, &rendering.jobset) => {
                return Err(replace(jobset, &rendering));
            }
            Some(rendering) if in_sync => rendering.jobset,
            Some(rendering) => {
                self.move_queue(rendering.companions)?;
                rendering.jobset
            }
            None => placement::patched(&job, &live),
        };
        let mut operations = placement::changes(&live, &wanted);
        if operations.is_empty() {
            return Ok(Some(live));
        }
        let version = &live.metadata.resource_version;
        operations.push(json!({ "op": "add", "path": "/metadata/resourceVersion", "value": version }));
        Err(Halt::first(Action::Place(operations)))
    }

    /// `None` if the snapshot is gone or broken, or the job is past a limit. It resumes even so, as far as its JobSet
    /// can tell how.
    fn render_for_placement(&mut self, job: &TrainJob) -> Result<Option<Rendering>, Halt> {
        match self.runtime() {
            Ok(runtime) => {
                let rendering = runtime.map(|runtime| render::render(job, &runtime, &Settings::default()));
                Ok(rendering.filter(|rendering| !rendering.is_too_large))
            }
            Err(Halt::Blocked(_)) => Ok(None),
            Err(halt) => Err(halt),
        }
    }

    /// A patch may name another of Volcano's queues.
    fn move_queue(&self, companions: Vec<Companion>) -> Result<(), Halt> {
        for mut group in companions.into_iter().filter(|companion| companion.kind == CompanionKind::VolcanoGroup) {
            // An update removes no field, so a queue that is no longer named needs Volcano's default.
            if group.content["spec"]["queue"].is_null() {
                group.content["spec"]["queue"] = json!("default");
            }
            do_first(self.provide(&group, Provide::Current)?)?;
        }
        Ok(())
    }

    /// `None` if it is too large to decode.
    fn whole(&self, jobset: &JobSetSummary) -> Result<Option<JobSet>, Halt> {
        let live = self.answers.jobset().ok_or(Halt::first(Action::ReadJobSet))?.ok_or(Halt::Behind)?;
        if live.summary.uid != jobset.uid || !live.summary.suspended {
            return Err(Halt::Behind);
        }
        self.make_room_for(&live.json)?;
        match manifest::decode(live.json.text().unwrap_or_default()) {
            Ok(live) => Ok(Some(live)),
            Err(Unreadable::TooLarge(_)) => Ok(None),
            // Only the field: the value may be a credential.
            Err(Unreadable::Malformed(error)) => {
                Err(Halt::invalid(format!("the JobSet's {} can't be read", error.field)))
            }
        }
    }

    /// On a resume, JobSet only adds placement to the Jobs that it has. So those that have some that is no longer
    /// wanted are deleted, and JobSet makes them again.
    fn sweep(&mut self, jobset: &JobSetSummary, placed: &JobSet) -> Result<(), Halt> {
        let (generation, earlier) = (self.job.generation, self.memory.sweeps);
        let count = if earlier.generation == generation { earlier.count } else { 0 };
        if count >= MOST_SWEEPS {
            return Ok(());
        }
        let placements = Placements::of(placed);
        let stale = self.unfinished_children(jobset)?.filter(|found| placements.is_stale(found));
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
