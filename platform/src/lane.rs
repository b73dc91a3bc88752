//! A thread for work that takes long between two waits, and would hold up I/O on any other.

use std::{io, sync::OnceLock};

use tokio::runtime::{Builder, Handle, Runtime};
use tokio_util::task::AbortOnDropHandle;

use crate::fair::{current_tenant, on_behalf_of};

/// Always the same thread, unlike tokio's blocking pool: the allocator keeps what each thread has freed for that
/// thread, so work that moved around would need its memory many times over.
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

/// Takes work out of a lane, if it is in one. What others wait for, such as a connection or the turn at a limiter,
/// must not depend on a thread that may be busy.
pub(crate) async fn at_home<T: Send + 'static>(
    home: &Handle,
    work: impl Future<Output = T> + Send + 'static,
) -> io::Result<T> {
    if Handle::current().id() == home.id() {
        return Ok(work.await);
    }
    Ok(AbortOnDropHandle::new(home.spawn(on_behalf_of(current_tenant(), work))).await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_comes_home_from_a_lane_for_the_same_tenant() {
        static LANE: Lane = Lane::new("lane");
        let place = || (std::thread::current().id(), current_tenant());
        let home = Handle::current();
        let work = on_behalf_of("team".into(), async move { (place(), at_home(&home, async move { place() }).await) });
        let (in_lane, back) = LANE.run(work).await.unwrap();
        assert_eq!((back.unwrap(), in_lane.0 == place().0), ((place().0, "team".into()), false));
    }
}
