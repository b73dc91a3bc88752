//! Shows a job's changes: by redrawing a terminal, or as lines.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Map, Value, json};
use trainyard_shared::errors::causes;

use super::{frame, live::LiveRun, recap};
use crate::{
    cluster::Cluster,
    curves::Run,
    job::Job,
    screen::{self, Size, output, text},
};

pub enum View {
    Live { run: Box<LiveRun>, metrics: Vec<String>, drawn: Option<(Size, Vec<String>)> },
    Lines { json: bool, last: Option<Box<Job>>, has_warned: bool },
}

impl View {
    /// Reads the history, and gives a pipe its summary. A watch goes on without it: the outcome matters more.
    pub async fn start(cluster: &Cluster, job: &Job, json: bool, metrics: Vec<String>) -> anyhow::Result<Self> {
        let lines = Self::Lines { json, last: None, has_warned: false };
        if json {
            return Ok(lines);
        }
        let run = Run::fetch(cluster, job).await.unwrap_or_else(|error| {
            output::note(format_args!("warning: can't read the stored curves: {}", causes(&error)));
            Run::default()
        });
        if screen::terminal().is_some() {
            return Ok(Self::Live { run: Box::new(LiveRun::start(cluster, job, run)), metrics, drawn: None });
        }
        let curves = frame::chosen(&run, &metrics).into_iter().filter(|series| series.points.len() > 1);
        curves.take(frame::MOST_CHARTS).filter_map(|series| recap::line(&run, series)).try_for_each(output::print)?;
        Ok(lines)
    }

    pub fn show(&mut self, job: &Job, trouble: Option<&str>) -> anyhow::Result<()> {
        match self {
            Self::Live { run, metrics, drawn } => {
                let Some(size) = screen::terminal() else { return Ok(()) };
                let next = (size, frame::draw(job, run.now(job), metrics, trouble, size, Timestamp::now()));
                if drawn.as_ref() != Some(&next) {
                    output::write(redraw(drawn.as_ref(), &next))?;
                }
                *drawn = Some(next);
            }
            Self::Lines { json, last, has_warned } => {
                // An API server that is starting may answer a list and then refuse the watch, which is one outage.
                if let Some(problem) = trouble.filter(|_| !*has_warned) {
                    output::note(format_args!("warning: {problem}; retrying"));
                    *has_warned = true;
                }
                let previous = last.replace(Box::new(job.clone()));
                if previous.as_deref().is_none_or(|previous| record(previous) != record(job)) {
                    *has_warned = false;
                    let is_news = previous.is_none_or(|previous| previous.message != job.message);
                    if *json { output::json_line(&record(job))? } else { output::print(line(job, is_news))? }
                }
            }
        }
        Ok(())
    }
}

/// Draws in place, and leaves the cursor below. So the last frame stays, and Ctrl-C has nothing to restore.
fn redraw(previous: Option<&(Size, Vec<String>)>, (size, lines): &(Size, Vec<String>)) -> String {
    let home = match previous {
        None => String::new(),
        Some((was, lines)) if was == size => format!("\r\x1b[{}A", lines.len()),
        // Terminals differ in what a resize does to the old lines.
        Some(_) => "\x1b[H".into(),
    };
    let lines: String = lines.iter().map(|line| format!("\x1b[2K{line}\n")).collect();
    format!("{home}{lines}\x1b[J")
}

fn record(job: &Job) -> Value {
    let metrics: Map<_, _> = job.metrics.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    json!({
        "namespace": job.namespace, "name": job.name,
        "phase": job.phase_name, "reason": job.reason, "message": job.message, "restarts": job.restarts,
        "disruptions": job.disruptions,
        "progressPercentage": job.percent, "estimatedRemainingSeconds": job.eta, "metrics": metrics,
    })
}

fn line(job: &Job, with_message: bool) -> String {
    let mut parts = vec![format!("{:.0}", Timestamp::now()), job.state()];
    parts.extend(job.percent.map(|percent| format!("{percent}%")));
    parts.extend(job.eta.map(|eta| format!("ETA {}", text::span(eta))));
    parts.extend(job.metrics.iter().map(|(name, value)| format!("{name}={value}")));
    parts.extend(Some(text::line(&job.message)).filter(|message| with_message && !message.is_empty()));
    parts.join("  ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::tests::from_a_later_release;

    #[test]
    fn an_unknown_phase_and_reason_are_shown_as_they_are() {
        let job = from_a_later_release();
        assert!(line(&job, true).ends_with("  Napping (Siesta)  42%  Back at four."), "{}", line(&job, true));
        assert_eq!([&record(&job)["phase"], &record(&job)["reason"]], ["Napping", "Siesta"]);
    }
}
