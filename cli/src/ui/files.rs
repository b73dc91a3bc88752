//! The pages. They hold no data, so they need no secret.

use actix_web::{HttpResponse, web::Path};

use crate::problem::{Kind, Problem};

/// A release build holds them. A debug build reads them from the source tree, so that an edit needs only a reload.
#[derive(rust_embed::Embed)]
#[folder = "web"]
struct Files;

/// The page reads its view from the URL.
pub async fn page() -> Result<HttpResponse, Problem> {
    file("index.html")
}

pub async fn asset(path: Path<String>) -> Result<HttpResponse, Problem> {
    file(&path)
}

fn file(path: &str) -> Result<HttpResponse, Problem> {
    let found = media_type(path).and_then(|media_type| Some((media_type, Files::get(path)?)));
    let (media_type, file) = found.ok_or_else(|| Kind::NotFound.because("there is no such file"))?;
    Ok(HttpResponse::Ok().content_type(media_type).body(file.data.into_owned()))
}

fn media_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1 {
        "html" => Some("text/html; charset=utf-8"),
        "js" => Some("text/javascript; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}
