//! The signal to stop, and when it came.

use std::sync::{Arc, OnceLock};

use tokio::{
    signal::unix::{SignalKind, signal},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

#[derive(Clone, Default)]
pub struct StopSignal {
    time: Arc<OnceLock<Instant>>,
    token: CancellationToken,
}

impl StopSignal {
    /// The first SIGTERM or SIGINT asks for a clean stop. A second one ends the process at once.
    pub(crate) fn listen() -> std::io::Result<Self> {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let this = Self::default();
        let stop = this.clone();
        tokio::spawn(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            tracing::info!("stopping");
            stop.raise();
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            tracing::warn!("stopping at once, on a second signal");
            std::process::exit(1);
        });
        Ok(this)
    }

    /// The time is taken before anything can act on the signal, so a task that wakes late doesn't move it.
    pub fn raise(&self) {
        self.time.get_or_init(Instant::now);
        self.token.cancel();
    }

    /// When it came, if it has.
    pub fn time(&self) -> Option<Instant> {
        self.time.get().copied()
    }

    /// Waits for it, and returns when it came.
    pub async fn wait(&self) -> Instant {
        self.token.cancelled().await;
        *self.time.get_or_init(Instant::now)
    }

    pub(crate) fn token(&self) -> CancellationToken {
        self.token.clone()
    }
}
