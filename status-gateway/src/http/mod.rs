//! The status route. With a known token and a known job, nothing in it waits for the API server.

mod reply;

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use actix_http::{ConnectionType, HttpMessage, Method, Request, header};
use futures::FutureExt;
use tokio::time::{Instant, timeout_at};
use trainyard_platform::server::{BodyError, bearer, prove_direct, read_body};
use trainyard_shared::{
    names::API_VERSION,
    report::{Repairs, Report},
};

use self::reply::{Answer, Error};
use crate::{
    arrivals::Arrivals,
    auth::{Authenticator, Denial, Standing},
    clock,
    feeds::Feeds,
    job::{JobKey, Stamp, split_at_slash},
    metrics::Metrics,
    queue::{Held, Queue},
    roster::Roster,
    serving::Serving,
};

/// A job's first 100% waits this long for its write, because its pod is about to exit and can't send another.
const COMPLETION_WAIT: Duration = Duration::from_secs(2);

pub struct Gateway {
    pub auth: Arc<Authenticator>,
    pub roster: Arc<Roster>,
    pub queue: Arc<Queue>,
    pub feeds: Arc<Feeds>,
    pub arrivals: Arc<Arrivals>,
    pub metrics: Arc<Metrics>,
    pub body_limit: usize,
    pub serving: Arc<Serving>,
}

impl Gateway {
    pub async fn answer(self: Arc<Self>, mut request: Request) -> Answer {
        let began = Instant::now();
        let outcome = AssertUnwindSafe(self.accept(&mut request)).catch_unwind().await;
        let outcome = outcome.unwrap_or(Err(Error::Internal));
        if matches!(outcome, Err(Error::Internal)) {
            self.arrivals.note_failure();
        }
        let mut response = outcome.unwrap_or_else(|error| error.response());
        let ended = Instant::now();
        // This moves clients to another replica between two reports, rather than in the middle of one.
        if self.serving.sends_clients_away(ended) {
            response.head_mut().set_connection_type(ConnectionType::Close);
        }
        self.metrics.count_request(response.status().as_u16());
        self.metrics.latency.observe((ended - began).as_secs_f64());
        response
    }

    /// The order of the checks is part of the protocol.
    async fn accept(&self, request: &mut Request) -> Result<Answer, Error> {
        let length = request.headers().get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
        if length.is_some_and(|length: u64| length > self.body_limit as u64) {
            return Err(Error::Body(BodyError::TooLarge));
        }
        let body = read_body(request.payload(), self.body_limit).await.map_err(Error::Body)?;
        let job = job_of(request.path()).filter(|_| request.method() == Method::POST).ok_or(Error::NoSuchRoute)?;

        let arrival = self.arrivals.arrive();
        let now = arrival.moment;
        let token = bearer(request.headers()).ok_or(Error::Forbidden)?;
        let token = self.auth.authenticate(token, job, now).await;
        if matches!(token, Err(Denial::Undecided)) {
            self.note_turned_away(JobKey::new(job.0, job.1), now.instant);
        }
        let token = token?;
        prove_direct(request, job.0);
        let created = self.roster.created(&token.job).await;
        if matches!(created, Ok(Some(created)) if token.predates(created)) {
            return Err(Error::Forbidden);
        }

        let parsed = Report::parse_with_numbers(&body, clock::timestamp(now.wall));
        let Some((mut report, numbers)) = parsed.map_err(Error::Invalid)? else {
            return Ok(reply::accepted("{}", Repairs::default()));
        };
        created?.ok_or(Error::NoSuchJob)?;
        if !self.queue.has_room_for(report.json.len()) {
            report.shed_metrics();
        }
        let stamp = Stamp { observed: now.wall, complete: report.is_complete() };
        let held = Held { json: report.json.as_str().into(), stamp, received: now.instant, token: token.clone() };
        let settled = self.queue.offer(held)?;
        arrival.accept();
        self.feeds.add(&token, &numbers, now);

        if let Some(settled) = settled {
            let _ = timeout_at(now.instant + COMPLETION_WAIT, settled).await;
            if token.standing(now.instant) == Standing::Refused {
                return Err(Error::Forbidden);
            }
        }
        report.repairs.iter().for_each(|repair| self.metrics.repairs[repair as usize].inc());
        Ok(reply::accepted(report.json, report.repairs))
    }

    /// While the request is still open, so that no Lease promises anything about the time after it.
    fn note_turned_away(&self, job: JobKey, arrived: Instant) {
        if self.queue.is_watched(&job) {
            self.arrivals.turned_away.note(job, arrived);
        }
    }
}

/// The namespace and the name in a status route.
fn job_of(path: &str) -> Option<(&str, &str)> {
    let path = path.strip_prefix("/apis/")?.strip_prefix(API_VERSION)?.strip_prefix("/namespaces/")?;
    let (namespace, rest) = split_at_slash(path)?;
    let name = rest.strip_prefix("trainjobs/")?.strip_suffix("/status")?;
    (!namespace.is_empty() && !name.is_empty() && split_at_slash(name).is_none()).then_some((namespace, name))
}

#[cfg(test)]
mod tests {
    use trainyard_shared::names::status_audience;

    use super::*;

    #[test]
    fn the_route_is_exactly_the_audience() {
        let path = |namespace, name| format!("/apis/{}", status_audience(namespace, name));
        assert_eq!(job_of(&path("team", "status")), Some(("team", "status")));
        for other in [path("", "job"), path("team", ""), path("team", "a/b"), path("a/b", "job"), path("a", "b") + "/"]
        {
            assert_eq!(job_of(&other), None, "{other}");
        }
    }
}
