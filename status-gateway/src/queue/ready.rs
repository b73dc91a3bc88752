//! The jobs of one class that may be written now.
//!
//! Every other turn goes to the stalest of them all. The rest go round the namespaces, so that one with thousands of
//! jobs takes no more than its share of those.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
};

use tokio::time::Instant;

use crate::job::JobKey;

/// A job's place within its class, the first to go first. It is on the monotonic clock, so no stamp can put it off.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// It has no status yet, and reported at this time.
    First(Instant),
    /// The time of its stored report, or of its last failed write.
    After(Instant),
}

type StalestFirst = BTreeSet<(Turn, JobKey)>;

#[derive(Default)]
pub struct Ready {
    by_namespace: BTreeMap<Box<str>, StalestFirst>,
    /// The first job of each namespace.
    heads: StalestFirst,
    /// The namespace that the round came to last.
    round: Box<str>,
    is_rounds_turn: bool,
}

impl Ready {
    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    pub fn insert(&mut self, turn: Turn, job: &JobKey) {
        if !self.by_namespace.contains_key(job.parts().0) {
            self.by_namespace.insert(job.parts().0.into(), StalestFirst::new());
        }
        self.change(job, |line| line.insert((turn, job.clone())));
    }

    pub fn remove(&mut self, turn: Turn, job: &JobKey) {
        self.change(job, |line| line.remove(&(turn, job.clone())));
    }

    pub fn choose(&mut self, random: &mut fastrand::Rng) -> Option<JobKey> {
        self.is_rounds_turn = !self.is_rounds_turn;
        let line = if self.is_rounds_turn {
            let mut later = self.by_namespace.range::<str, _>((Bound::Excluded(&*self.round), Bound::Unbounded));
            let (namespace, line) = later.next().or(self.by_namespace.first_key_value())?;
            self.round = namespace.clone();
            line
        } else {
            self.by_namespace.get(among_the_stalest(&self.heads, 1, random)?.parts().0)?
        };
        among_the_stalest(line, 4, random).cloned()
    }

    fn change(&mut self, job: &JobKey, change: impl FnOnce(&mut StalestFirst) -> bool) {
        let Some(line) = self.by_namespace.get_mut(job.parts().0) else { return };
        let head = line.first().cloned();
        change(line);
        if line.first() != head.as_ref() {
            if let Some(head) = head {
                self.heads.remove(&head);
            }
            self.heads.extend(line.first().cloned());
        }
        if line.is_empty() {
            self.by_namespace.remove(job.parts().0);
        }
    }
}

/// Every replica sees the same stalest job. Chance keeps them from all writing it at once.
fn among_the_stalest<'a>(line: &'a StalestFirst, least: usize, random: &mut fastrand::Rng) -> Option<&'a JobKey> {
    let stalest = (line.len() / 8).clamp(least, 256).min(line.len()).max(1);
    line.iter().nth(random.usize(..stalest)).map(|(_, job)| job)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Every job always has a report. Returns how many of 1,000 writes each namespace gets.
    fn shares(namespaces: &[(&'static str, usize)]) -> Vec<usize> {
        let (mut ready, mut turns, start) = (Ready::default(), BTreeMap::new(), Instant::now());
        for (namespace, jobs) in namespaces {
            for job in (0..*jobs).map(|number| JobKey::new(namespace, &number.to_string())) {
                ready.insert(Turn::First(start), &job);
                turns.insert(job, Turn::First(start));
            }
        }
        let (mut random, mut written) = (fastrand::Rng::with_seed(1), Vec::new());
        for second in 0..1000 {
            let (job, turn) = (ready.choose(&mut random).unwrap(), Turn::After(start + Duration::from_secs(second)));
            ready.remove(turns.insert(job.clone(), turn).unwrap(), &job);
            ready.insert(turn, &job);
            written.push(job);
        }
        namespaces.iter().map(|(name, _)| written.iter().filter(|job| job.parts().0 == *name).count()).collect()
    }

    #[test]
    fn half_of_the_writes_go_round_the_namespaces_and_half_to_the_stalest() {
        assert_eq!(shares(&[("crowded", 5000), ("quiet", 1)]), [750, 250]);
    }
}
