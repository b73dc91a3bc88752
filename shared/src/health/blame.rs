//! Which pod failed first, and how.
//!
//! One rank's failure brings the others down within a second or two, containers are restarted in place, and in the
//! end Kubernetes deletes the pods. So the first failure is recorded in the status, and changes only for better
//! evidence about the same moment.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{Cause, Failure, Observation, Pod, Reason, jobset::Step, log::Clue, pod::State};

/// A job whose pods have all run this long has recovered, and failures further apart are separate troubles.
const RECOVERY: SignedDuration = SignedDuration::from_mins(2);
/// PyTorch waits up to 30 minutes for a rank that is gone.
const PEER_TIMEOUT: SignedDuration = SignedDuration::from_mins(35);
const NAMED_TIES: usize = 3;

#[derive(Clone, Copy)]
struct Suspect<'a> {
    pod: &'a Pod,
    step: &'a Step,
    failure: &'a Failure,
    clue: Clue,
}

impl Suspect<'_> {
    fn rank(&self) -> (Clue, Timestamp) {
        (self.clue, self.failure.at)
    }

    fn reason(&self) -> Reason {
        match self.failure.reason {
            Reason::ContainerFailed if self.step.is_initializer() => Reason::InitializerFailed,
            Reason::ContainerFailed if self.clue == Clue::LostPeer => Reason::PeerLost,
            reason => reason,
        }
    }

    /// Whether a recorded cause is about this very failure. An eviction first shows as a killed container.
    fn is_told_in(&self, cause: &Cause) -> bool {
        cause.message.starts_with(&format!("Pod {} ", self.pod.name))
            && (cause.message.contains(&self.failure.at.to_string()) || self.failure.reason == Reason::Evicted)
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

    pub(super) fn first_failure(&self) -> Option<Cause> {
        let suspects = self.suspects();
        let recorded = self.recorded().filter(|cause| self.still_stands(cause));
        let Some(first) = suspects.first() else { return recorded };
        let found = self.describe(first, &suspects[1..]);
        let Some(recorded) = recorded else { return Some(found) };
        let is_better = match self.failures().find(|suspect| suspect.is_told_in(&recorded)) {
            Some(told) if told.rank() == first.rank() => {
                found.message.len() > recorded.message.len() || told.reason() != recorded.reason
            }
            Some(told) => first.rank() < told.rank(),
            None => recorded.reason == Reason::PeerLost && found.reason != Reason::PeerLost,
        };
        Some(if is_better { found } else { recorded })
    }

    fn has_ended(&self) -> bool {
        self.before.outcome().is_some() || self.jobset.is_some_and(|jobset| jobset.outcome.is_some())
    }

    fn has_recovered(&self) -> bool {
        !self.has_ended() && self.recovers_at().is_some_and(|time| time <= self.now)
    }

    fn still_stands(&self, recorded: &Cause) -> bool {
        let downloaded = self.jobset.is_some_and(|jobset| {
            jobset.steps.iter().filter(|step| step.is_initializer()).all(|step| jobset.has_succeeded(step))
        });
        let made_good = recorded.reason == Reason::InitializerFailed && downloaded;
        recorded.reason.is_pod_failure() && !made_good && !self.has_recovered()
    }

    fn failures(&self) -> impl Iterator<Item = Suspect<'_>> {
        let began = self.run_began();
        let steps = self.jobset.iter().flat_map(|jobset| &jobset.steps);
        let has_peers = steps.filter(|step| !step.is_initializer()).map(|step| step.pods.min(2)).sum::<usize>() > 1;
        self.attempt().filter_map(move |(pod, step)| {
            let failure = pod.own_failure().filter(|failure| failure.at >= began)?;
            // A download, or a job of one pod, loses connections to servers and not to peers.
            let alone = step.is_initializer() || !has_peers;
            let clue = if alone && failure.clue == Clue::LostPeer { Clue::OwnError } else { failure.clue };
            (!self.jobset?.has_succeeded(step)).then_some(Suspect { pod, step, failure, clue })
        })
    }

    /// The failures of the job's present trouble, the likeliest cause first.
    fn suspects(&self) -> Vec<Suspect<'_>> {
        let mut suspects: Vec<_> = self.failures().collect();
        let Some(latest) = suspects.iter().map(|suspect| suspect.failure.at).max() else { return suspects };
        let is_present = self.has_ended()
            || self.now.duration_since(latest) < RECOVERY
            || self.recorded().is_some_and(|cause| cause.reason.is_pod_failure())
            || suspects.iter().any(|suspect| suspect.pod.state == State::Crashed);
        if !is_present || self.has_recovered() {
            return Vec::new();
        }
        let own = suspects.iter().filter(|suspect| suspect.clue == Clue::OwnError).map(|suspect| suspect.failure.at);
        let origin = own.max().filter(|at| latest.duration_since(*at) < PEER_TIMEOUT).unwrap_or(latest);
        suspects.retain(|suspect| origin.duration_since(suspect.failure.at) < RECOVERY);
        suspects.sort_by_key(|suspect| (suspect.rank(), suspect.pod.index, &suspect.pod.name));
        suspects
    }

    fn describe(&self, first: &Suspect, others: &[Suspect]) -> Cause {
        let Failure { at, how, error, .. } = first.failure;
        let rank = first.pod.index.filter(|_| first.step.pods > 1).map(|index| format!(" (node rank {index})"));
        let mut message = format!("Pod {}{} failed first, at {at}: {how}", first.pod.name, rank.unwrap_or_default());
        if self.quote_logs && !error.is_empty() {
            message += &format!(": {error}");
        }
        let ties = others.iter().filter(|other| other.rank() == first.rank()).map(|other| other.pod.name.as_str());
        let ties: Vec<_> = ties.take(NAMED_TIES + 1).collect();
        if !ties.is_empty() {
            let more = if ties.len() > NAMED_TIES { " and more" } else { "" };
            let named = ties[..ties.len().min(NAMED_TIES)].join(", ");
            message += &format!(" (also failed in that second: {named}{more})");
        }
        Cause::new(first.reason(), message)
    }
}
