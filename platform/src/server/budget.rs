//! How the process's file descriptors are shared out.

use super::descriptors;

/// For connections that are accepted while those that must go for them are still being closed.
pub(super) const SLACK: usize = 32;
const MOST_ON_A_SIDE_LISTENER: usize = 1024;
const SIDE_LISTENER_BYTES: usize = 64 << 20;
/// For connections to the API server, and files.
const MOST_RESERVED: usize = 512;

/// What a listener may hold.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Its name in metrics.
    pub(super) listener: &'static str,
    pub(super) connections: usize,
    pub(super) bytes: usize,
}

impl Budget {
    /// For a server's one main listener. It gets fewer connections if there aren't descriptors for so many.
    pub fn main(listener: &'static str, connections: usize, bytes: usize) -> Self {
        let possible = main_connections(descriptors::limit());
        if possible < connections {
            tracing::warn!(
                listener,
                connections = possible,
                "the limit on open files leaves room for fewer connections"
            );
        }
        Self { listener, connections: connections.min(possible), bytes }
    }

    /// For the probes and for the metrics.
    pub(crate) fn side(listener: &'static str) -> Self {
        Self { listener, connections: side_connections(descriptors::limit()), bytes: SIDE_LISTENER_BYTES }
    }
}

fn side_connections(descriptors: usize) -> usize {
    (descriptors / 16).clamp(4, MOST_ON_A_SIDE_LISTENER)
}

fn main_connections(descriptors: usize) -> usize {
    let others = 2 * (side_connections(descriptors) + SLACK) + MOST_RESERVED.min(descriptors / 4);
    descriptors.saturating_sub(others + SLACK).max(4)
}
