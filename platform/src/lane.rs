//! A thread for work that takes long between two waits, and would hold up I/O on any other.

use std::{io, sync::OnceLock};

use tokio::runtime::{Builder, Runtime};
use tokio_util::task::AbortOnDropHandle;

/// Always the same thread, unlike tokio's blocking pool: the allocator keeps what each thread has freed for that
/// thread, so work that moved around would need its memory many times over.
///
/// A connection is driven by the thread that opened it, so work in a lane needs an API client of its own.
pub struct Lane {
    name: &'static str,
    runtime: OnceLock<io::Result<Runtime>>,
}

impl Lane {
    /// For a `static`. The thread starts with its first work.
    pub const fn new(name: &'static str) -> Self {
        Self { name, runtime: OnceLock::new() }
    }

    /// Dropping the future stops the work at its next wait. A panic is an error.
    pub async fn run<T: Send + 'static>(
        &'static self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> io::Result<T> {
        let start = || Builder::new_multi_thread().worker_threads(1).thread_name(self.name).enable_all().build();
        let runtime = self.runtime.get_or_init(start).as_ref().map_err(io::Error::other)?;
        Ok(AbortOnDropHandle::new(runtime.spawn(work)).await?)
    }
}
