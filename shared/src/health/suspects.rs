//! The failures that may have begun a job's present trouble, the likeliest first.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{Failure, Observation, Pod, Reason, jobset::StepSummary, log::Clue, pod::State};

/// A job whose pods have all run this long has recovered, and failures further apart are separate troubles.
const RECOVERY: SignedDuration = SignedDuration::from_mins(2);
/// PyTorch waits up to 30 minutes for a rank that is gone.
const PEER_TIMEOUT: SignedDuration = SignedDuration::from_mins(35);

#[derive(Clone, Copy)]
pub(super) struct Suspect<'a> {
    pub pod: &'a Pod,
    pub step: &'a StepSummary,
    pub failure: &'a Failure,
    clue: Clue,
}

impl Suspect<'_> {
    /// The lowest is blamed: a pod's own error before a lost peer, and then the earliest.
    pub fn precedence(&self) -> (Clue, Timestamp) {
        (self.clue, self.failure.at)
    }

    pub fn reason(&self) -> Reason {
        match self.failure.reason {
            Reason::ContainerFailed if self.step.is_initializer() => Reason::InitializerFailed,
            Reason::ContainerFailed if self.clue == Clue::LostPeer => Reason::PeerLost,
            reason => reason,
        }
    }
}

impl Observation<'_> {
    /// The pods whose logs could change the diagnosis, those that failed earliest first.
    pub fn logs_wanted(&self) -> Vec<&Pod> {
        let hidden = self.suspects().into_iter().filter(|suspect| suspect.failure.needs_log());
        hidden.map(|suspect| suspect.pod).collect()
    }

    /// When the recorded failure will be forgotten, if the pods keep running.
    pub fn recovers_at(&self) -> Option<Timestamp> {
        self.training_since()?.checked_add(RECOVERY).ok()
    }

    pub(super) fn has_recovered(&self) -> bool {
        !self.has_ended() && self.recovers_at().is_some_and(|time| time <= self.now)
    }

    pub(super) fn suspects(&self) -> Vec<Suspect<'_>> {
        let mut suspects: Vec<_> = self.failures().collect();
        let Some(latest) = suspects.iter().map(|suspect| suspect.failure.at).max() else { return suspects };
        if !self.is_in_trouble(&suspects, latest) {
            return Vec::new();
        }
        let origin = origin(&suspects, latest);
        suspects.retain(|suspect| origin.duration_since(suspect.failure.at) < RECOVERY);
        suspects.sort_by_key(|suspect| (suspect.precedence(), suspect.pod.index, &suspect.pod.name));
        suspects
    }

    /// Every failure of this run that hasn't been made good.
    pub(super) fn failures(&self) -> impl Iterator<Item = Suspect<'_>> {
        let (began, has_peers) = (self.run_began(), self.has_peers());
        self.attempt().filter_map(move |(pod, step)| {
            let failure = pod.own_failure().filter(|failure| failure.at >= began)?;
            // A download, or a job of one pod, loses connections to servers and not to peers.
            let is_alone = step.is_initializer() || !has_peers;
            let clue = if is_alone && failure.clue == Clue::LostPeer { Clue::OwnError } else { failure.clue };
            (!self.jobset?.has_succeeded(step)).then_some(Suspect { pod, step, failure, clue })
        })
    }

    fn has_peers(&self) -> bool {
        let steps = self.jobset.iter().flat_map(|jobset| &jobset.steps);
        steps.filter(|step| !step.is_initializer()).map(|step| step.pods.min(2)).sum::<usize>() > 1
    }

    fn has_ended(&self) -> bool {
        self.before.outcome().is_some() || self.jobset.is_some_and(|jobset| jobset.outcome.is_some())
    }

    /// A container's last failure stays in its pod's status for good, however well it has run since.
    fn is_in_trouble(&self, failures: &[Suspect], latest: Timestamp) -> bool {
        let is_recent = self.now.duration_since(latest) < RECOVERY;
        let is_recorded = self.recorded_reason().is_some_and(Reason::is_pod_failure);
        let is_still_down = failures.iter().any(|suspect| suspect.pod.state == State::Crashed);
        (self.has_ended() || is_recent || is_recorded || is_still_down) && !self.has_recovered()
    }
}

/// When the trouble began: at the last error of a pod's own, if the later failures can be its peers timing out.
fn origin(failures: &[Suspect], latest: Timestamp) -> Timestamp {
    let own_errors = failures.iter().filter(|suspect| suspect.clue == Clue::OwnError);
    let last_own = own_errors.map(|suspect| suspect.failure.at).max();
    last_own.filter(|at| latest.duration_since(*at) < PEER_TIMEOUT).unwrap_or(latest)
}
