//! Lists, watches from there, and starts over when it must. Kube's watcher can't change the size of its pages.

use std::time::Duration;

use futures::{StreamExt, stream::BoxStream};
use kube::{Client, api::WatchParams, core::WatchEvent};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{
    Event, Identity, Target,
    pages::{After, Pages},
    raw::Raw,
};

/// The API server ends each watch after this long. Bookmarks come only once a minute, so that end is the one sign of
/// life that a quiet watch gives in time.
const WATCH_SECONDS: u32 = 30;
/// A watch that says nothing for this long is dead, though its connection is open.
const LONGEST_SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 5);
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// Short, because everything that a server knows is stale until its watches are back.
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);

type Changes = BoxStream<'static, kube::Result<WatchEvent<Raw>>>;

/// An [`Event`] before it is decoded, so that this code is compiled once for all kinds.
enum Seen {
    Listing,
    Listed,
    Object(Raw),
    Deleted(Identity),
    Failure { not_served: bool },
}

enum State {
    Unlisted,
    Listing(std::vec::IntoIter<Raw>, After),
    /// From this resource version on.
    Watching(String, Option<(Changes, Instant)>),
}

pub struct Follower {
    client: Client,
    target: Target,
    pages: Pages,
    state: State,
    has_failed: bool,
    /// The last pause, and when it was chosen.
    backoff: Option<(Duration, Instant)>,
}

impl Follower {
    pub fn new(client: Client, target: Target) -> Self {
        Self { client, target, pages: Pages::new(), state: State::Unlisted, has_failed: false, backoff: None }
    }

    pub async fn next<T: DeserializeOwned>(&mut self) -> Event<T> {
        match self.next_undecoded().await {
            Seen::Listing => Event::Listing,
            Seen::Listed => Event::Listed,
            Seen::Object(raw) => raw.decode(&self.target.resource.kind),
            Seen::Deleted(identity) => Event::Deleted(identity),
            Seen::Failure { not_served } => Event::Failed { not_served },
        }
    }

    async fn next_undecoded(&mut self) -> Seen {
        if std::mem::take(&mut self.has_failed) {
            self.pause().await;
        }
        loop {
            match self.step().await {
                Ok(Some(event)) => return event,
                Ok(None) => {}
                Err(error) => return self.fail(&error),
            }
        }
    }

    async fn step(&mut self) -> kube::Result<Option<Seen>> {
        match &mut self.state {
            State::Unlisted => {
                self.state = State::Listing(Vec::new().into_iter(), After::More);
                Ok(Some(Seen::Listing))
            }
            State::Listing(page, after) => match (page.next(), after) {
                (Some(raw), _) => Ok(Some(Seen::Object(raw))),
                (None, After::More) => {
                    self.state = State::Unlisted;
                    let (page, after) = self.pages.next(&self.client, &self.target).await?;
                    self.state = State::Listing(page.into_iter(), after);
                    Ok(None)
                }
                (None, After::End(version)) => {
                    self.state = State::Watching(std::mem::take(version), None);
                    Ok(Some(Seen::Listed))
                }
            },
            // A watch that ends or fails isn't put back, so the next step opens another.
            State::Watching(version, open) => {
                let (mut changes, opened) = match open.take() {
                    Some(open) => open,
                    None => (open_watch(&self.client, &self.target, version).await?, Instant::now()),
                };
                let Some(change) = next_change(&mut changes).await? else {
                    // A proxy may end each one at once.
                    sleep_until(opened + FIRST_BACKOFF).await;
                    return Ok(None);
                };
                let (reached, seen) = read(change)?;
                (*version, *open) = (reached, Some((changes, opened)));
                Ok(seen)
            }
        }
    }

    fn fail(&mut self, error: &kube::Error) -> Seen {
        let (kind, code) = (&self.target.resource.kind, if let kube::Error::Api(it) = error { it.code } else { 0 });
        if matches!(code, 404 | 410) {
            tracing::debug!(kind, %error, "listing again");
        } else {
            tracing::warn!(kind, %error, "the watch failed; retrying");
        }
        // The version is gone, or a restored etcd hasn't reached it, or what comes after it can't be read.
        if matches!(code, 404 | 410 | 504) || matches!(error, kube::Error::SerdeError(_)) {
            self.state = State::Unlisted;
        }
        self.has_failed = true;
        Seen::Failure { not_served: code == 404 }
    }

    async fn pause(&mut self) {
        // A quiet watch gives no sign that it has recovered, so a time without failures counts as one.
        let recent = self.backoff.filter(|(_, when)| when.elapsed() < 4 * LONGEST_BACKOFF);
        let pause = recent.map_or(FIRST_BACKOFF, |(last, _)| LONGEST_BACKOFF.min(last * 2));
        self.backoff = Some((pause, Instant::now()));
        sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
    }
}

async fn open_watch(client: &Client, target: &Target, version: &str) -> kube::Result<Changes> {
    let params = WatchParams {
        label_selector: target.labels.clone(),
        field_selector: target.fields.clone(),
        ..WatchParams::default().timeout(WATCH_SECONDS)
    };
    let request = target.request().watch(&params, version).map_err(kube::Error::BuildRequest)?;
    Ok(client.request_events(request).await?.boxed())
}

async fn next_change(changes: &mut Changes) -> kube::Result<Option<WatchEvent<Raw>>> {
    let silent = |_| kube::Error::Service(format!("it said nothing for {} s", LONGEST_SILENCE.as_secs()).into());
    timeout(LONGEST_SILENCE, changes.next()).await.map_err(silent)?.transpose()
}

/// The resource version that it brings the watch to, and what else it tells.
fn read(change: WatchEvent<Raw>) -> kube::Result<(String, Option<Seen>)> {
    Ok(match change {
        WatchEvent::Added(raw) | WatchEvent::Modified(raw) => {
            (raw.identity.resource_version.clone(), Some(Seen::Object(raw)))
        }
        WatchEvent::Deleted(raw) => (raw.identity.resource_version.clone(), Some(Seen::Deleted(raw.identity))),
        WatchEvent::Bookmark(bookmark) => (bookmark.metadata.resource_version, None),
        WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
    })
}
