//! How many file descriptors the process may have, and whether one is left for another connection.
//!
//! The listeners' budgets leave some, but the limit can be lowered later, and the system has one too. Actix only
//! logs a failed `accept`, and the kernel goes on completing handshakes, so nothing else shows it.

use std::{
    os::{fd::AsFd, unix::net::UnixDatagram},
    sync::atomic::{AtomicBool, Ordering},
};

/// Static, because the limit is the process's and not a listener's.
static RAN_OUT: AtomicBool = AtomicBool::new(false);

/// Raises the soft limit as far as it goes, and returns it. Container runtimes often set 1,024.
pub(super) fn limit() -> usize {
    rlimit::increase_nofile_limit(u64::MAX).map_or(1024, |limit| limit.try_into().unwrap_or(usize::MAX))
}

/// Whether they ran out at the last [`check`] or since. It makes no system call.
pub fn ran_out() -> bool {
    RAN_OUT.load(Ordering::Relaxed)
}

/// Looks again. Returns whether they were out at any known time from the previous check to this one.
pub fn check() -> bool {
    // Unlike a copy of a descriptor, a new socket also meets the limit of the whole system.
    let out_now = UnixDatagram::unbound().is_err();
    let out_earlier = RAN_OUT.swap(out_now, Ordering::Relaxed);
    out_earlier || out_now
}

/// Notes whether a new connection took the last one. A copy costs far less than a socket.
pub(super) fn look_after(connection: &impl AsFd) {
    if connection.as_fd().try_clone_to_owned().is_err() {
        RAN_OUT.store(true, Ordering::Relaxed);
    }
}
