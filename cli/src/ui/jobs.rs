//! The list of jobs: one watch, however many pages are open.
//!
//! Pages poll it. Browsers allow six connections to an origin, which a stream for each tab would use up.

use std::{sync::Arc, time::Duration};

use actix_web::{
    HttpResponse,
    web::{Data, Query},
};
use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::{
    View, guard,
    table::{Changes, Table},
};
use crate::{
    cluster::Cluster,
    follow::{Follower, Update},
    problem::{Kind, Problem},
};

const LONGEST_WAIT_FOR_THE_LIST: Duration = Duration::from_secs(1);
const PAUSE_AFTER_A_REFUSAL: Duration = Duration::from_secs(10);

pub struct Live {
    pub table: Mutex<Table>,
    link: watch::Sender<Link>,
}

/// How the watch is doing.
#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "state", content = "message", rename_all = "camelCase")]
enum Link {
    Loading,
    Connected,
    Disconnected(String),
    Forbidden(String),
    NoApi(String),
}

impl From<Problem> for Link {
    fn from(Problem { kind, message }: Problem) -> Self {
        match kind {
            Kind::Forbidden => Self::Forbidden(message),
            Kind::NoApi => Self::NoApi(message),
            _ => Self::Disconnected(message),
        }
    }
}

impl Live {
    /// Without a namespace, it follows the jobs of all.
    pub fn start(cluster: &Cluster, namespace: Option<String>) -> anyhow::Result<Arc<Self>> {
        let table = Mutex::new(Table::new(guard::random_word()?));
        let live = Arc::new(Self { table, link: watch::Sender::new(Link::Loading) });
        tokio::spawn(live.clone().follow(cluster.clone(), namespace));
        Ok(live)
    }

    /// A follower gives up on a lasting refusal. The view outlasts that, since a role may be granted later.
    async fn follow(self: Arc<Self>, cluster: Cluster, namespace: Option<String>) {
        loop {
            let mut follower = Follower::jobs(&cluster, namespace.as_deref());
            while let Ok(update) = follower.next().await {
                self.apply(update);
            }
            sleep(PAUSE_AFTER_A_REFUSAL).await;
        }
    }

    fn apply(&self, update: Update) {
        let mut table = self.table.lock();
        match update {
            Update::Listed(objects) => {
                table.replace_all(&objects);
                self.link.send_replace(Link::Connected);
            }
            Update::Applied(object) => table.put(&object),
            Update::Deleted(object) => table.remove(&object),
            Update::Lost(problem) => drop(self.link.send_replace(problem.into())),
        }
    }
}

#[derive(Deserialize)]
pub struct Asked {
    #[serde(default)]
    cursor: String,
}

#[derive(Serialize)]
struct Answer<'a> {
    now: Timestamp,
    cluster: Link,
    #[serde(flatten)]
    changes: Changes<'a>,
}

pub async fn changes(view: Data<View>, asked: Query<Asked>) -> HttpResponse {
    let mut link = view.jobs.link.subscribe();
    let _ = timeout(LONGEST_WAIT_FOR_THE_LIST, link.wait_for(|link| *link != Link::Loading)).await;
    let table = view.jobs.table.lock();
    let cluster = link.borrow().clone();
    HttpResponse::Ok().json(Answer { now: Timestamp::now(), cluster, changes: table.since(&asked.cursor) })
}
