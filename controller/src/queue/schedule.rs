//! Which key is next. A key is queued at most once, and never handed to two workers at a time.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    time::Duration,
};

use tokio::time::Instant;
use trainyard_shared::object::Key;

const FIRST_BACKOFF: Duration = Duration::from_millis(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// These get one turn in this many while more important work waits, so that nothing starves.
const ROUTINE_SHARE: u32 = 16;
const DEFERRED_SHARE: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A new job's first status, which says only that it starts.
    Deferred,
    /// Bringing a status up to date.
    Routine,
    /// Starting or stopping pods.
    Urgent,
}

#[derive(Default)]
struct Item {
    queued: Option<(Priority, Instant)>,
    running: Option<Instant>,
    timer: Option<Instant>,
    failures: u32,
}

#[derive(Default)]
pub struct Schedule {
    items: HashMap<Key, Item>,
    /// By priority. A key whose priority rose leaves an entry behind, which is skipped.
    lines: [VecDeque<Key>; 3],
    timers: BTreeSet<(Instant, Key)>,
    turn: u32,
    pub depth: usize,
    pub adds: u64,
}

impl Schedule {
    pub fn add(&mut self, key: &Key, priority: Priority) {
        let item = self.items.entry(key.clone()).or_default();
        match &mut item.queued {
            Some((before, _)) if *before >= priority => return,
            Some((before, _)) => *before = priority,
            None => {
                item.queued = Some((priority, Instant::now()));
                self.depth += 1;
                self.adds += 1;
            }
        }
        if item.running.is_none() {
            self.lines[priority as usize].push_back(key.clone());
        }
    }

    /// The earlier of two timers stands.
    pub fn add_after(&mut self, key: &Key, delay: Duration) {
        let Some(due) = Instant::now().checked_add(delay) else { return };
        let item = self.items.entry(key.clone()).or_default();
        if item.timer.is_none_or(|timer| due < timer) {
            if let Some(later) = item.timer.replace(due) {
                self.timers.remove(&(later, key.clone()));
            }
            self.timers.insert((due, key.clone()));
        }
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(due, _)| *due)
    }

    /// The next key, and how long it has waited. Its timer is dropped: the reconcile says when it is due again.
    pub fn take(&mut self) -> Option<(Key, Duration)> {
        let now = Instant::now();
        while self.next_timer().is_some_and(|due| due <= now) {
            let (_, key) = self.timers.pop_first()?;
            self.add(&key, Priority::Routine);
            self.items.get_mut(&key)?.timer = None;
        }
        self.turn = (self.turn + 1) % DEFERRED_SHARE;
        let favoured = match self.turn {
            0 => Priority::Deferred,
            turn if turn % ROUTINE_SHARE == 0 => Priority::Routine,
            _ => Priority::Urgent,
        };
        let order = [favoured, Priority::Urgent, Priority::Routine, Priority::Deferred];
        let key = order.into_iter().find_map(|priority| self.pop(priority))?;
        let item = self.items.get_mut(&key)?;
        item.running = Some(now);
        if let Some(timer) = item.timer.take() {
            self.timers.remove(&(timer, key.clone()));
        }
        self.depth -= 1;
        Some((key, item.queued.take().map(|(_, since)| now - since).unwrap_or_default()))
    }

    fn pop(&mut self, priority: Priority) -> Option<Key> {
        let is_due = |item: &Item| item.running.is_none() && item.queued.is_some_and(|(at, _)| at == priority);
        let line = &mut self.lines[priority as usize];
        std::iter::from_fn(|| line.pop_front()).find(|key| self.items.get(key).is_some_and(is_due))
    }

    /// A key that failed comes back after a pause that doubles each time, or at `wake` if that is sooner.
    pub fn finish(&mut self, key: &Key, failed: bool, wake: Option<Duration>) {
        let Some(item) = self.items.get_mut(key) else { return };
        let pause = FIRST_BACKOFF.saturating_mul(1 << item.failures.min(16)).min(LONGEST_BACKOFF);
        item.failures = if failed { item.failures.saturating_add(1) } else { 0 };
        item.running = None;
        if let Some((priority, _)) = item.queued {
            self.lines[priority as usize].push_back(key.clone());
        }
        let is_idle = item.queued.is_none() && item.timer.is_none();
        match wake.into_iter().chain(failed.then_some(pause)).min() {
            Some(delay) => self.add_after(key, delay),
            None if is_idle => drop(self.items.remove(key)),
            None => {}
        }
    }

    /// How long each reconcile that is under way has taken.
    pub fn running(&self) -> impl Iterator<Item = Duration> {
        self.items.values().filter_map(|item| item.running).map(|since| since.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::{Priority::*, *};

    fn key(name: impl ToString) -> Key {
        Key::new("team", &name.to_string())
    }

    fn drain(schedule: &mut Schedule) -> Vec<Key> {
        let next = || schedule.take().map(|(key, _)| key).inspect(|key| schedule.finish(key, false, None));
        std::iter::from_fn(next).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_change_during_a_reconcile_comes_back_once_and_only_afterwards() {
        let mut schedule = Schedule::default();
        schedule.add(&key("a"), Routine);
        schedule.add(&key("a"), Urgent);
        assert!(schedule.take().is_some());
        schedule.add(&key("a"), Routine);
        schedule.add(&key("a"), Routine);
        assert!(schedule.take().is_none());
        schedule.finish(&key("a"), false, None);
        assert_eq!(drain(&mut schedule), [key("a")]);
        assert!(schedule.items.is_empty() && schedule.depth == 0);
    }

    #[tokio::test(start_paused = true)]
    async fn urgent_work_goes_first_without_starving_the_rest() {
        let mut schedule = Schedule::default();
        schedule.add(&key("deferred"), Deferred);
        schedule.add(&key("routine"), Routine);
        (0..300).for_each(|n| schedule.add(&key(n), Urgent));
        let order = drain(&mut schedule);
        let place = |name| order.iter().position(|found| *found == key(name));
        assert_eq!((place("routine"), place("deferred")), (Some(15), Some(255)));
    }

    #[tokio::test(start_paused = true)]
    async fn failures_back_off_to_a_limit_and_never_past_a_deadline() {
        let mut schedule = Schedule::default();
        schedule.add(&key("a"), Urgent);
        let mut pauses = Vec::new();
        for round in 0..40 {
            assert!(schedule.take().is_some());
            schedule.finish(&key("a"), true, (round == 39).then_some(Duration::from_secs(1)));
            assert!(schedule.take().is_none());
            pauses.push(schedule.next_timer().unwrap() - Instant::now());
            tokio::time::advance(pauses[round]).await;
        }
        assert_eq!(pauses[..2], [FIRST_BACKOFF, FIRST_BACKOFF * 2]);
        assert_eq!(pauses[38..], [LONGEST_BACKOFF, Duration::from_secs(1)]);
    }
}
