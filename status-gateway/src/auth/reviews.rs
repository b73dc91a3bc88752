//! TokenReviews, within their budget. Only the API server knows whether a token's pod still exists.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use k8s_openapi::api::authentication::v1::TokenReviewStatus;
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout, timeout_at},
};
use trainyard_platform::{
    Limiter,
    fair::{Tenant, Turnstile},
};
use trainyard_shared::config;

use super::{Standing, Token, token::REVIEW_LIFETIME};
use crate::{
    api::Api,
    job::JobKey,
    metrics::{Metrics, Seldom},
};

/// How long a new token's report waits, so that a bad token gets its 403 at once.
const NEW_TOKEN_WAIT: Duration = Duration::from_millis(250);
/// How long a token waits whose signature couldn't be checked.
const UNCHECKED_TOKEN_WAIT: Duration = Duration::from_secs(2);
/// A write that would wait longer than this behind others gives its place to a job that needs no review.
const LONGEST_LINE: Duration = Duration::from_secs(1);
/// Renewals stay back for this long after a new token found no budget. The SDK reports at most every 5 s.
const NEW_TOKENS_LEAD: Duration = Duration::from_secs(10);
/// Each holds a connection, and a large budget would let them pile up at a slow API server. The writer's come on top.
const MOST_UNDER_WAY: usize = 256;

type Pending = watch::Receiver<()>;

pub struct Reviews {
    api: Api,
    budget: Limiter,
    under_way: AtomicUsize,
    /// Held by the unchecked token that is next in line for the budget.
    unchecked_line: Turnstile,
    /// When a new token last had to go without its first review, and so without curves and live metrics.
    new_token_missed: Mutex<Option<Instant>>,
    settings: config::TokenReview,
    metrics: Arc<Metrics>,
    complaints: Seldom,
}

impl Reviews {
    pub fn new(api: Api, settings: &config::TokenReview, metrics: Arc<Metrics>) -> Arc<Self> {
        Arc::new(Self {
            api,
            budget: Limiter::new(settings.qps, settings.burst),
            under_way: AtomicUsize::new(0),
            unchecked_line: Turnstile::new(1, 1),
            new_token_missed: Mutex::default(),
            settings: settings.clone(),
            metrics,
            complaints: Seldom::default(),
        })
    }

    /// Raises the budget to `qps`.
    pub fn hurry(&self, qps: f64) {
        self.budget.set_rate(qps.max(self.settings.qps), self.settings.burst);
    }

    /// Starts a review that is due, if there is budget to spare. Only a new token waits for it.
    pub async fn on_arrival(self: &Arc<Self>, token: &Arc<Token>, now: Instant) {
        let (is_new, is_due) = {
            let history = token.history();
            if !history.refused && history.passed.is_some_and(|passed| now <= passed + REVIEW_LIFETIME) {
                return;
            }
            let is_new = history.passed.is_none() && !history.refused;
            (is_new, history.is_due_on_arrival(now, !is_new && self.new_tokens_wait(now)))
        };
        match self.join_or_start(token, || is_due && self.take_spare_budget()) {
            Some(mut pending) if is_new => {
                let asked = token.history().asked.unwrap_or(now);
                let _ = timeout_at(asked + NEW_TOKEN_WAIT, pending.changed()).await;
            }
            None if is_new && is_due => *self.new_token_missed.lock() = Some(now),
            _ => {}
        }
    }

    /// Starts a token's first review, if there is budget to spare.
    pub fn catch_up(self: &Arc<Self>, token: &Arc<Token>) {
        let is_due = token.history().is_due_on_arrival(Instant::now(), false);
        self.join_or_start(token, || is_due && !self.unchecked_line.is_occupied() && self.take_spare_budget());
    }

    fn take_spare_budget(&self) -> bool {
        self.under_way.load(Ordering::Relaxed) < MOST_UNDER_WAY && self.budget.try_acquire()
    }

    fn new_tokens_wait(&self, now: Instant) -> bool {
        let missed = *self.new_token_missed.lock();
        missed.is_some_and(|missed| now < missed + NEW_TOKENS_LEAD) || self.unchecked_line.is_occupied()
    }

    /// Waits for a verdict on a token that has nothing else to vouch for it.
    pub async fn before_accepting(self: &Arc<Self>, token: &Arc<Token>, job_exists: bool, now: Instant) -> Standing {
        // Jobs take turns, so that forged tokens for one don't keep another's out. Made-up names share one turn.
        let line = if job_exists { token.job.to_string().into() } else { Tenant::default() };
        let review = async {
            if let Some(mut pending) = self.line_up(token, line, now).await {
                let _ = pending.changed().await;
            }
        };
        let _ = timeout(UNCHECKED_TOKEN_WAIT, review).await;
        token.standing(now)
    }

    /// The token's review, once it has begun. `None` if it needs none.
    async fn line_up(self: &Arc<Self>, token: &Arc<Token>, line: Tenant, now: Instant) -> Option<Pending> {
        if token.has_recent_verdict(now) {
            return None;
        }
        if let Some(pending) = self.join_or_start(token, || false) {
            return Some(pending);
        }
        let _place = self.unchecked_line.enter(line).await;
        while !token.has_recent_verdict(now) {
            // Anyone can send these, so they never line up for the budget ahead of the writer.
            match self.join_or_start(token, || self.take_spare_budget()) {
                Some(pending) => return Some(pending),
                None => sleep(self.budget.delay().max(Duration::from_millis(2))).await,
            }
        }
        None
    }

    /// Goes ahead of the other reviews, which only take budget that nobody is waiting for.
    pub async fn before_write(self: &Arc<Self>, token: &Arc<Token>, urgent: bool) {
        let mut pending = self.join_or_start(token, || false);
        let line = self.budget.delay().as_secs_f64() - 1.0 / self.settings.qps;
        if pending.is_none() && (urgent || line <= LONGEST_LINE.as_secs_f64()) {
            self.budget.acquire().await;
            pending = self.join_or_start(token, || true);
        }
        if let Some(mut pending) = pending {
            let _ = pending.changed().await;
        }
    }

    fn join_or_start(self: &Arc<Self>, token: &Arc<Token>, may_start: impl FnOnce() -> bool) -> Option<Pending> {
        let mut history = token.history();
        if history.pending.is_none() && may_start() {
            let (asked, (running, pending)) = (Instant::now(), watch::channel(()));
            (history.asked, history.pending) = (Some(asked), Some(pending));
            let (reviews, token) = (self.clone(), token.clone());
            self.under_way.fetch_add(1, Ordering::Relaxed);
            self.api.spawn(async move {
                reviews.review(&token, asked).await;
                reviews.under_way.fetch_sub(1, Ordering::Relaxed);
                token.history().pending = None;
                drop(running);
            });
        }
        history.pending.clone()
    }

    async fn review(&self, token: &Token, asked: Instant) {
        let counters = &self.metrics.reviews;
        match self.api.review(&token.text, &token.job.audience()).await {
            Ok(review) => {
                let passed = review.status.is_some_and(|status| vouches(&status, &token.job));
                token.record_verdict(asked, passed);
                if passed { &counters.passed } else { &counters.refused }.inc();
            }
            Err(error) => {
                counters.failed.inc();
                if self.complaints.is_due() {
                    tracing::warn!(%error, "a TokenReview failed; reports that need one stay held");
                }
            }
        }
    }
}

/// An authenticator that knows nothing of audiences says yes without naming ours.
fn vouches(status: &TokenReviewStatus, job: &JobKey) -> bool {
    let account = format!("system:serviceaccount:{}:", job.parts().0);
    status.authenticated == Some(true)
        && status.audiences.as_ref().is_some_and(|audiences| audiences.contains(&job.audience()))
        && status.user.as_ref().and_then(|user| user.username.as_ref()).is_some_and(|name| name.starts_with(&account))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_yes_must_name_the_audience_and_an_account_of_the_namespace() {
        let job = JobKey::new("team", "job");
        let verdict = |authenticated: Option<bool>, audience: &str, user: &str| {
            let status = json!({"authenticated": authenticated, "audiences": [audience], "user": {"username": user}});
            vouches(&serde_json::from_value(status).unwrap(), &job)
        };
        assert!(verdict(Some(true), &job.audience(), "system:serviceaccount:team:default"));
        assert!(!verdict(None, &job.audience(), "system:serviceaccount:team:default"));
        assert!(!verdict(Some(true), "https://kubernetes.default.svc", "system:serviceaccount:team:default"));
        assert!(!verdict(Some(true), &job.audience(), "system:serviceaccount:team-2:default"));
    }
}
