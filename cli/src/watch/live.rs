//! Keeps a watched job's run up to date. Over budget a status may be far older than the record, so that is read again.

use std::time::Duration;

use tokio::{sync::mpsc, time::sleep};

use crate::{cluster::Cluster, curves::Run, job::Job};

const PAUSE: Duration = Duration::from_secs(20);

pub struct LiveRun {
    run: Run,
    fetched: mpsc::Receiver<Run>,
}

impl LiveRun {
    /// Requests are made aside, so that a slow one doesn't hold up the screen. One that fails is only made again.
    pub fn start(cluster: &Cluster, job: &Job, run: Run) -> Self {
        let (sender, fetched) = mpsc::channel(1);
        let (cluster, job) = (cluster.clone(), job.clone());
        tokio::spawn(async move {
            while !sender.is_closed() {
                sleep(PAUSE).await;
                if let Ok(run) = Run::fetch(&cluster, &job).await {
                    let _ = sender.send(run).await;
                }
            }
        });
        Self { run, fetched }
    }

    pub fn now(&mut self, job: &Job) -> &Run {
        match self.fetched.try_recv() {
            Ok(later) => self.run.absorb(&later, job),
            Err(_) => self.run.update(job),
        }
        &self.run
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use trainyard_shared::history::{Curves, Owner, Record};

    use super::*;
    use crate::{
        cluster::tests::answering,
        curves::{Stored, tests::curves_of},
        job::tests::job,
    };

    #[tokio::test(start_paused = true)]
    async fn points_that_only_the_record_has_arrive_later() {
        let job = Job { uid: "1".into(), ..job("mnist", json!({})) };
        let curves = curves_of([(0, vec![("loss", 2.0)]), (5, vec![("loss", 1.0)])]);
        let record = Record::default().with(&curves, Owner { name: "mnist", uid: "1" }).to_string();
        let cluster = answering(move |_| Some((200, record.clone())));
        let mut live = LiveRun::start(&cluster, &job, Run::new(&job, Stored::Missing, Curves::default()));
        assert!(live.now(&job).series.is_empty());
        sleep(PAUSE * 2).await;
        assert_eq!(live.now(&job).series, curves.series());
    }
}
