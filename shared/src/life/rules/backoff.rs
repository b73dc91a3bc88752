//! A job that is blocked asks the API server again only after a pause, or when its circumstances have changed.
//!
//! The queue can't see to that: any change plans a job at once, and a refusal in new words is such a change.

use std::time::Duration;

use super::{Halt, Planner};
use crate::{health::Cause, life::memory::Blocked, object::digest};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Each try of a large job reads and renders megabytes.
const LONGEST_PAUSE_IF_LARGE: Duration = Duration::from_secs(300);

impl Planner<'_> {
    /// Takes what the rules about the job's objects have come to, and holds back a request that comes too soon.
    pub(super) fn back_off(&mut self, outcome: Result<(), Halt>) -> Result<(), Halt> {
        let Err(halt) = outcome else {
            self.memory.blocked = None;
            return Ok(());
        };
        let earlier = self.memory.blocked.clone().filter(|blocked| blocked.circumstances == self.circumstances());
        let pausing = earlier.as_ref().filter(|blocked| self.now.steady < blocked.until);
        let blocked = match (halt, pausing) {
            (Halt::First(_) | Halt::Last(_) | Halt::NeedsRoom, Some(pausing)) => Blocked::clone(pausing),
            (Halt::Blocked(cause), Some(pausing)) => Blocked { cause, ..Blocked::clone(pausing) },
            (Halt::Blocked(cause), None) => self.pause(cause, earlier.as_deref()),
            (halt, _) => return Err(halt),
        };
        self.wake_within(blocked.until.since(self.now.steady));
        let cause = blocked.cause.clone();
        self.memory.blocked = Some(blocked.into());
        Err(Halt::Blocked(cause))
    }

    fn pause(&self, cause: Cause, earlier: Option<&Blocked>) -> Blocked {
        let longest = if self.facts.has_room { LONGEST_PAUSE_IF_LARGE } else { LONGEST_PAUSE };
        let pause = earlier.map_or(FIRST_PAUSE, |earlier| longest.min(earlier.pause * 2));
        Blocked { cause, circumstances: self.circumstances(), pause, until: self.now.steady + pause }
    }

    /// A digest of all that the rules about the job's objects go by.
    fn circumstances(&self) -> u64 {
        let facts = self.facts;
        let jobset = facts.jobset.as_ref().map(|it| (&it.uid, it.generation, it.deleting, &it.owner, &it.patches));
        let runtime = facts.runtime.as_ref().map(|runtime| (&runtime.uid, runtime.generation));
        let own = facts.companions.iter().filter(|(.., stored)| stored.job.as_deref() == Some(&self.job.key.name));
        let companions: Vec<_> = own.map(|(.., stored)| stored.digest()).collect();
        let authority = facts.installation.authority.as_ref().map(|authority| authority.since);
        digest((self.job.digest(), jobset, runtime, companions, authority, facts.installation.has_jobset_api))
    }
}
