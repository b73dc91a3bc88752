//! The liveness and readiness probes.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use actix_web::{HttpRequest, HttpResponse, http::header::ContentType, web};
use anyhow::Context;
use parking_lot::Mutex;
use trainyard_shared::config::{BindAddress, Health};

use crate::{Server, server::Budget};

type Check = Box<dyn Fn() -> bool + Send>;

/// The named conditions that must all hold for the readiness probe to pass.
#[derive(Clone, Default)]
pub struct Readiness(Arc<Mutex<Vec<(&'static str, Check)>>>);

#[derive(Debug, Clone, Default)]
pub struct Condition(Arc<AtomicBool>);

impl Condition {
    pub fn set(&self, holds: bool) {
        self.0.store(holds, Ordering::Relaxed);
    }
}

impl Readiness {
    /// Adds a condition that doesn't hold until it is set.
    pub fn condition(&self, name: &'static str) -> Condition {
        let condition = Condition::default();
        let holds = condition.0.clone();
        self.require(name, move || holds.load(Ordering::Relaxed));
        condition
    }

    /// Adds a condition that is evaluated at each probe.
    pub fn require(&self, name: &'static str, holds: impl Fn() -> bool + Send + 'static) {
        self.0.lock().push((name, Box::new(holds)));
    }

    fn unmet(&self) -> Vec<&'static str> {
        self.0.lock().iter().filter(|(_, holds)| !holds()).map(|(name, _)| *name).collect()
    }
}

pub(crate) fn serve(health: &Health, readiness: &Readiness) -> anyhow::Result<()> {
    let BindAddress::On { host, port } = &health.health_probe_bind_address else { return Ok(()) };
    let state = (health.clone(), readiness.clone());
    let routes = move |app: &mut web::ServiceConfig| {
        let (health, readiness) = state.clone();
        app.default_service(web::to(move |request: HttpRequest| {
            std::future::ready(answer(request.path(), &health, &readiness))
        }));
    };
    Server::start((host, *port), None, 1, Budget::side("probes"), routes)
        .context("health.healthProbeBindAddress")
        .map(drop)
}

fn answer(path: &str, health: &Health, readiness: &Readiness) -> HttpResponse {
    let is = |name: &str| name.trim_matches('/') == path.trim_matches('/');
    let unmet = if is(&health.readiness_endpoint_name) {
        readiness.unmet()
    } else if is(&health.liveness_endpoint_name) {
        Vec::new()
    } else {
        return HttpResponse::NotFound().finish();
    };
    if unmet.is_empty() {
        return HttpResponse::Ok().content_type(ContentType::plaintext()).body("ok\n");
    }
    let text = format!("not ready: {}\n", unmet.join(", "));
    HttpResponse::ServiceUnavailable().content_type(ContentType::plaintext()).body(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_readiness_waits_for_every_condition() {
        let (health, readiness) = (Health::default(), Readiness::default());
        let codes = || ["/readyz", "/healthz/", "/"].map(|path| answer(path, &health, &readiness).status().as_u16());
        let (first, second) = (readiness.condition("first"), readiness.condition("second"));
        first.set(true);
        assert_eq!((codes(), readiness.unmet()), ([503, 200, 404], vec!["second"]));
        second.set(true);
        assert_eq!(codes(), [200, 200, 404]);
    }
}
