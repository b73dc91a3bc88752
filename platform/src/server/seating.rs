//! A listener's budget of connections and of buffered bytes, and who must go when it is used up.
//!
//! A newcomer is never refused, or a crowd that came first could keep everyone out. The oldest connection that has
//! proved nothing is closed for it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use prometheus::{IntCounterVec, opts};
use tokio::time::Instant;

use super::{Budget, connection::Connection};
use crate::fair::{Tally, Tenant};

/// Strangers may keep one place or byte in this many. With none, newcomers would close each other before they prove anything.
const STRANGERS_SHARE: usize = 4;
/// A client needs about this long to connect and send a request.
const TIME_TO_PROVE: Duration = Duration::from_secs(2);

static CLOSED: LazyLock<Option<IntCounterVec>> = LazyLock::new(|| {
    let help = "Connections that a listener closed, because it was out of connections or bytes, or they were overdue.";
    let closed = IntCounterVec::new(opts!("trainyard_connections_closed_total", help), &["listener", "reason"]).ok()?;
    prometheus::register(Box::new(closed.clone())).ok().map(|()| closed)
});

#[derive(Clone, Copy, Debug)]
enum Reason {
    Connections,
    Bytes,
    Overdue,
}

/// By their numbers, so the oldest first.
type Group = BTreeMap<u64, Arc<Connection>>;

pub struct Seating {
    budget: Budget,
    state: Mutex<State>,
    /// Outside the lock, because every read asks for it.
    is_behind: AtomicBool,
}

#[derive(Default)]
struct State {
    strangers: Group,
    proved: HashMap<Tenant, Group>,
    count: usize,
    /// The connections that hold more than any connection does, and how much.
    holders: BTreeMap<u64, (Arc<Connection>, usize)>,
    bytes: usize,
    /// What closed connections still hold, until their threads get round to dropping them.
    closing: HashMap<u64, usize>,
    closing_bytes: usize,
    has_turned_away: bool,
}

impl Seating {
    pub fn new(budget: Budget) -> Self {
        let seating = Self { budget, state: Mutex::default(), is_behind: false.into() };
        [Reason::Connections, Reason::Bytes, Reason::Overdue].into_iter().for_each(|reason| seating.count(reason, 0));
        seating
    }

    pub fn enter(&self, connection: &Arc<Connection>) {
        let state = &mut *self.state.lock();
        if state.count >= self.budget.connections
            && let Some(victim) = state.first_to_go_for_a_place()
        {
            self.close(state, &victim, Reason::Connections);
        }
        state.strangers.insert(connection.number, connection.clone());
        state.count += 1;
    }

    pub fn leave(&self, connection: &Connection) {
        let state = &mut *self.state.lock();
        state.remove(connection);
        state.closing_bytes -= state.closing.remove(&connection.number).unwrap_or(0);
        self.note_backlog(state);
    }

    /// Whether closed connections hold so much that others must take no more for now. A thread with thousands of
    /// readable sockets would otherwise read them all before it dropped the first.
    pub fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::Relaxed)
    }

    pub fn prove(&self, connection: &Arc<Connection>, tenant: Tenant) {
        let state = &mut *self.state.lock();
        if state.strangers.remove(&connection.number).is_some() {
            connection.set_tenant(tenant.clone());
            state.proved.entry(tenant).or_default().insert(connection.number, connection.clone());
        }
    }

    pub fn charge(&self, connection: &Arc<Connection>, bytes: usize) {
        let state = &mut *self.state.lock();
        state.release(connection);
        if bytes == 0 || connection.is_closed() {
            return;
        }
        state.holders.insert(connection.number, (connection.clone(), bytes));
        state.bytes += bytes;
        // One connection alone is bounded by what its route takes or gives, which may be set higher than the budget.
        while state.bytes > self.budget.bytes && state.holders.len() > 1 {
            let Some(victim) = state.first_to_go_for_bytes() else { return };
            self.close(state, &victim, Reason::Bytes);
        }
    }

    pub fn close_the_overdue(&self) {
        let (state, now) = (&mut *self.state.lock(), Instant::now());
        let all = state.proved.values().chain([&state.strangers]).flat_map(Group::values);
        for overdue in all.filter(|connection| connection.is_overdue(now)).cloned().collect::<Vec<_>>() {
            self.close(state, &overdue, Reason::Overdue);
        }
    }

    /// Whether, since the last call, a connection was closed before it had time to prove anything.
    pub fn take_turned_away(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_turned_away)
    }

    fn close(&self, state: &mut State, connection: &Connection, reason: Reason) {
        state.has_turned_away |= connection.tenant().is_none()
            && connection.opened.elapsed() < TIME_TO_PROVE
            && !matches!(reason, Reason::Overdue);
        if let Some(&(_, bytes)) = state.holders.get(&connection.number) {
            state.closing.insert(connection.number, bytes);
            state.closing_bytes += bytes;
            self.note_backlog(state);
        }
        connection.close();
        state.remove(connection);
        self.count(reason, 1);
    }

    fn note_backlog(&self, state: &State) {
        self.is_behind.store(state.closing_bytes > self.budget.bytes / 4, Ordering::Relaxed);
    }

    fn count(&self, reason: Reason, closed: u64) {
        if let Some(counters) = &*CLOSED {
            counters.with_label_values(&[self.budget.listener, &format!("{reason:?}").to_lowercase()]).inc_by(closed);
        }
    }
}

impl State {
    /// Among those that have proved themselves, the tenant with the most connections gives one up.
    fn first_to_go_for_a_place(&self) -> Option<Arc<Connection>> {
        let has_many_strangers = self.strangers.len() * STRANGERS_SHARE >= self.count;
        let Some(largest) = self.proved.values().filter(|_| !has_many_strangers).max_by_key(|group| group.len()) else {
            return self.strangers.values().next().cloned();
        };
        largest.values().find(|connection| connection.is_idle()).or(largest.values().next()).cloned()
    }

    /// The oldest stranger, unless strangers hold little. Then one of the largest of the tenant that holds the most,
    /// so that its large requests close none of its small ones.
    fn first_to_go_for_bytes(&self) -> Option<Arc<Connection>> {
        let mut held = Tally::default();
        let held_by = |tenant| self.holders.values().filter(move |(connection, _)| connection.tenant() == tenant);
        if held_by(None).map(|(_, bytes)| bytes).sum::<usize>() * STRANGERS_SHARE >= self.bytes {
            return held_by(None).next().map(|(connection, _)| connection.clone());
        }
        for (connection, bytes) in self.holders.values() {
            connection.tenant().into_iter().for_each(|tenant| held.add(tenant, *bytes));
        }
        let most = held_by(held.largest()).map(|(_, bytes)| *bytes).max()?;
        let large = held_by(held.largest()).filter(|(_, bytes)| *bytes >= most / 2).map(|(connection, _)| connection);
        large.min_by_key(|connection| !connection.is_idle()).cloned()
    }

    fn remove(&mut self, connection: &Connection) {
        self.release(connection);
        let removed = match connection.tenant() {
            None => self.strangers.remove(&connection.number),
            Some(tenant) => {
                let removed = self.proved.get_mut(tenant).and_then(|group| group.remove(&connection.number));
                if self.proved.get(tenant).is_some_and(Group::is_empty) {
                    self.proved.remove(tenant);
                }
                removed
            }
        };
        self.count -= usize::from(removed.is_some());
    }

    fn release(&mut self, connection: &Connection) {
        self.bytes -= self.holders.remove(&connection.number).map_or(0, |(_, bytes)| bytes);
    }
}
