//! Who may ask. Any web page in the user's browser, and any user of the machine, can reach a port on loopback.
//!
//! The secret travels in a header and never in a cookie, which browsers would send to every port of the host.

use actix_web::{
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    http::header::{self, HeaderMap},
    middleware::{DefaultHeaders, Next},
    web::Data,
};
use anyhow::Context;
use aws_lc_rs::{constant_time::verify_slices_are_equal, rand};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

use super::View;
use crate::problem::{Kind, Problem};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub fn random_word() -> anyhow::Result<String> {
    let mut bytes = [0; 24];
    rand::fill(&mut bytes).ok().context("the system gives no random numbers")?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

fn is_same(word: &str, key: &str) -> bool {
    verify_slices_are_equal(word.as_bytes(), key.as_bytes()).is_ok()
}

fn bearer(headers: &HeaderMap) -> &str {
    let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    value.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default()
}

fn unauthorized() -> Problem {
    Kind::Unauthorized.because("this run's secret is missing; open the address that `kubectl trainjob ui` printed")
}

pub async fn only_with_the_secret(
    view: Data<View>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    if !is_same(bearer(request.headers()), &view.secret) {
        return Ok(request.error_response(unauthorized()).map_into_right_body());
    }
    Ok(next.call(request).await?.map_into_left_body())
}

pub async fn only_our_origin(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let value = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    if let Err(problem) = check_origin(value(header::HOST).unwrap_or_default(), value(header::ORIGIN)) {
        return Ok(request.error_response(problem).map_into_right_body());
    }
    Ok(next.call(request).await?.map_into_left_body())
}

/// Another site can point its own name at 127.0.0.1. The port is free, because `ssh -L` may change it.
fn check_origin(host: &str, origin: Option<&str>) -> Result<(), Problem> {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    if !["127.0.0.1", "localhost", "[::1]"].contains(&name) {
        return Err(Kind::Forbidden.because("Host: the web view answers only as 127.0.0.1, localhost or [::1]"));
    }
    if origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Err(Kind::Forbidden.because("Origin: the web view answers only its own pages"));
    }
    Ok(())
}

/// On every answer, refusals too.
pub fn headers() -> DefaultHeaders {
    DefaultHeaders::new()
        .add((header::CONTENT_SECURITY_POLICY, POLICY))
        .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .add((header::X_FRAME_OPTIONS, "DENY"))
        .add((header::CACHE_CONTROL, "no-store"))
        // With no-referrer, the Fetch standard lets a page's own POST say `Origin: null`.
        .add((header::REFERRER_POLICY, "same-origin"))
        .add((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"))
        .add((header::CROSS_ORIGIN_RESOURCE_POLICY, "same-origin"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_and_their_own_origin_pass() {
        for host in ["127.0.0.1:8000", "localhost:9", "localhost", "[::1]:8000", "[::1]"] {
            assert!(check_origin(host, None).is_ok() && check_origin(host, Some(&format!("http://{host}"))).is_ok());
        }
        for host in ["", "example.com:8000", "localhost.example.com", "127.0.0.1.example.com:80", "localhost:1@a"] {
            assert!(check_origin(host, None).is_err(), "{host}");
        }
        for origin in ["", "null", "http://localhost:8001", "https://localhost:8000", "http://example.com"] {
            assert!(check_origin("localhost:8000", Some(origin)).is_err(), "{origin}");
        }
    }
}
