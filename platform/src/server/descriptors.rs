//! Whether the process has a file descriptor left for another connection.
//!
//! Actix only logs a failed `accept`, and the kernel goes on completing handshakes, so nothing else shows it.

use std::{
    os::unix::net::UnixDatagram,
    sync::atomic::{AtomicBool, Ordering},
};

/// Static, because the limit is the process's and not a listener's.
static RAN_OUT: AtomicBool = AtomicBool::new(false);

/// Whether they ran out at the last [`check`] or since. It makes no system call.
pub fn ran_out() -> bool {
    RAN_OUT.load(Ordering::Relaxed)
}

/// Looks again. Returns whether they were out at any known time from the previous check to this one.
pub fn check() -> bool {
    let out_earlier = RAN_OUT.swap(false, Ordering::Relaxed);
    let out_now = look();
    out_earlier || out_now
}

/// Returns whether none is left. Listeners call it for each connection, which may have taken the last.
pub(super) fn look() -> bool {
    // Unlike a copy of a descriptor, a new socket also meets the limit of the whole system.
    let none_left = UnixDatagram::unbound().is_err();
    if none_left {
        RAN_OUT.store(true, Ordering::Relaxed);
    }
    none_left
}
