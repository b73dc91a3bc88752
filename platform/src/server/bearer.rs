//! The token in an `Authorization` header.

use actix_web::http::header::{AUTHORIZATION, HeaderMap};

const SCHEME: &[u8] = b"bearer ";

/// The request's bearer token, if it has one. The scheme's case doesn't matter.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.as_bytes().split_at_checked(SCHEME.len())?;
    let token = token.trim_ascii();
    if !scheme.eq_ignore_ascii_case(SCHEME) || token.is_empty() {
        return None;
    }
    str::from_utf8(token).ok()
}

#[cfg(test)]
mod tests {
    use actix_web::http::header::HeaderValue;

    use super::*;

    #[test]
    fn only_a_bearer_scheme_with_a_token_gives_one() {
        let cases = [("Bearer a", Some("a")), ("bEARER  a ", Some("a")), ("Bearer  ", None), ("Digest a", None)];
        for (header, token) in cases {
            let mut headers = HeaderMap::new();
            headers.insert(AUTHORIZATION, HeaderValue::from_static(header));
            assert_eq!(bearer(&headers), token, "{header}");
        }
    }
}
