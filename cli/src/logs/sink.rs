//! Where logs go.

use anyhow::bail;
use console::Style;
use k8s_openapi::jiff::Timestamp;
use trainyard_shared::errors::causes;

use super::Source;
use crate::screen::{output, text};

/// The terminal, or a page of the web view. Any error but that of `line` ends the reading of all logs.
pub trait Sink {
    /// Only [`output::ReaderLeft`] ends the reading.
    async fn line(&self, source: &Source, time: Option<Timestamp>, text: &str) -> anyhow::Result<()>;
    async fn unreadable(&self, source: &Source, error: &anyhow::Error) -> anyhow::Result<()>;
    async fn warn(&self, message: String) -> anyhow::Result<()>;
    /// A log is left out, because `most` are being read.
    async fn too_many(&self, most: usize) -> anyhow::Result<()>;
}

pub struct Terminal {
    pub with_time: bool,
}

impl Sink for Terminal {
    async fn line(&self, source: &Source, time: Option<Timestamp>, line: &str) -> anyhow::Result<()> {
        let Source { position, container, .. } = source;
        let prefix =
            if source.is_main { format!("[{position}]") } else { format!("[{position}/{}]", text::line(container)) };
        let colours = [Style::cyan, Style::green, Style::magenta, Style::yellow, Style::blue];
        let colour = colours[source.index as usize % colours.len()](Style::new());
        let time = time.filter(|_| self.with_time).map(|time| format!(" {time:.9}")).unwrap_or_default();
        output::print(format_args!("{}{time} {line}", colour.apply_to(prefix)))
    }

    async fn unreadable(&self, source: &Source, error: &anyhow::Error) -> anyhow::Result<()> {
        self.warn(format!("{}, container {}: {}", source.pod, source.container, causes(error))).await
    }

    async fn warn(&self, message: String) -> anyhow::Result<()> {
        output::note(format_args!("warning: {message}"));
        Ok(())
    }

    async fn too_many(&self, most: usize) -> anyhow::Result<()> {
        bail!("over {most} containers to follow; choose with --step, or raise --max-log-requests")
    }
}
