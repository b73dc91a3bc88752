//! Opens the browser. Other users can read its command line, so that names a file, and only the file has the secret.

use std::io::{self, Write};

use tempfile::TempPath;

use crate::screen::output;

/// The file goes when the result is dropped.
pub fn open(address: &str) -> Option<TempPath> {
    let opened = redirect_to(address).and_then(|file| open::that_detached(&file).map(|()| file));
    match &opened {
        // A Snap or a Flatpak has a /tmp of its own.
        Ok(_) => output::note("If no browser opens, or it can't read the file that it is given, open the address."),
        Err(error) => output::note(format_args!("warning: can't open a browser ({error}); open the address yourself")),
    }
    opened.ok()
}

/// Only its owner can read a temporary file. The address has no character that HTML would need escaped.
fn redirect_to(address: &str) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().prefix("trainyard-").suffix(".html").tempfile()?;
    writeln!(file, r#"<!doctype html><title>Trainyard</title><meta http-equiv="refresh" content="0; url={address}">"#)?;
    writeln!(file, r#"<a href="{address}">Open Trainyard</a>"#)?;
    Ok(file.into_temp_path())
}
