//! Live metrics: each job's newest values, sent to Prometheus by remote write 1.0.
//!
//! A report only replaces values in [`Gauges`], so a slow receiver gets fewer samples and costs no more memory. Each
//! job belongs to one lane, and a lane has one request under way, so a series' samples arrive in order. The label
//! `replica` keeps two gateways' samples of one job in series of their own.

mod gauges;
mod receiver;
mod series;
mod unreviewed;
mod wire;

use std::{sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{gauges::Gauges, receiver::Receiver};
use self::{gauges::LANES, wire::Batch};

const SEND_EVERY: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(15);
/// For the last samples and the stale markers, so that a dead receiver doesn't hold up a rollout.
const CLOSING_WAIT: Duration = Duration::from_secs(5);

pub struct Sender {
    gauges: Arc<Gauges>,
    lanes: TaskTracker,
    closing: CancellationToken,
}

impl Sender {
    pub fn start(gauges: Arc<Gauges>, receiver: Receiver, replica: &str) -> Self {
        let (receiver, lanes, closing) = (Arc::new(receiver), TaskTracker::new(), CancellationToken::new());
        for lane in 0..LANES {
            lanes.spawn(send(gauges.clone(), lane, Batch::new(replica), receiver.clone(), closing.clone()));
        }
        let swept = gauges.clone();
        tokio::spawn(async move {
            loop {
                sleep(SWEEP_EVERY).await;
                swept.sweep().await;
            }
        });
        let released = gauges.clone();
        tokio::spawn(async move {
            loop {
                sleep(SEND_EVERY).await;
                released.release_reviewed();
            }
        });
        Self { gauges, lanes, closing }
    }

    /// Sends what is left, and marks every series as stale.
    pub async fn close(&self) {
        self.gauges.end_all();
        self.closing.cancel();
        self.lanes.close();
        if timeout(CLOSING_WAIT, self.lanes.wait()).await.is_err() {
            tracing::warn!("can't send the last live metrics in time; their series will lapse");
        }
    }
}

async fn send(gauges: Arc<Gauges>, lane: usize, mut batch: Batch, receiver: Arc<Receiver>, closing: CancellationToken) {
    loop {
        let is_closing = closing.is_cancelled();
        let mut has_more = true;
        while has_more {
            has_more = gauges.fill(lane, &mut batch);
            if let Some(request) = batch.take() {
                receiver.deliver(request).await;
            }
        }
        if is_closing {
            return;
        }
        let _ = timeout(SEND_EVERY, closing.cancelled()).await;
    }
}
