//! The diagnosis is the controller's. This adds what the job's pods and Events show, and what to try.

mod event;
mod evidence;
mod sources;
mod timeline;
mod traces;

use console::style;
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;
use trainyard_shared::{
    api::Phase,
    health::{Options, Reason},
    logs::Kind,
};

use self::timeline::Timeline;
pub use self::{
    event::Event,
    evidence::{Evidence, trouble},
    sources::Sources,
    traces::Traces,
};
use crate::{
    cluster::Cluster,
    job::{self, Job},
    screen::{self, output, text},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The job
    #[arg(value_parser = job::name)]
    name: String,
    /// Another format
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json"])]
    output: Option<String>,
}

/// What the terminal, `-o json` and the web view all show.
#[derive(Serialize)]
pub struct Explanation {
    name: String,
    phase: String,
    reason: String,
    message: String,
    meaning: String,
    advice: String,
    facts: Vec<String>,
    #[serde(flatten)]
    evidence: Evidence,
    #[serde(flatten)]
    timeline: Timeline,
}

pub async fn run(cluster: &Cluster, arguments: Arguments) -> anyhow::Result<()> {
    let job = Job::fetch(cluster, &arguments.name).await?;
    let now = Timestamp::now();
    let sources = Sources::read(cluster, &job).await;
    let traces = Traces::find(cluster, &job, &sources).await;
    let explanation = explain(&job, Evidence::from_sources(&job, &sources, traces), now);
    if arguments.output.is_some() {
        return output::json(&serde_json::to_value(explanation)?);
    }
    // A pipe gets whole sentences, for grep.
    let width = screen::terminal().map_or(usize::MAX, |size| size.columns.min(120));
    page(&job, &explanation, width, now).iter().try_for_each(output::print)
}

pub fn explain(job: &Job, evidence: Evidence, now: Timestamp) -> Explanation {
    let (meaning, advice) = match (Reason::parse(&job.reason), &job.managed_by) {
        (Some(reason), _) => (reason.meaning(), reason.advice()),
        (None, Some(_)) => ("Another controller runs this job.", "Look at it in the cluster where its pods run."),
        (None, None) if job.phase == Phase::Complete => (Reason::Completed.meaning(), Reason::Completed.advice()),
        (None, None) if job.reason.is_empty() => (
            "Trainyard's controller has written no diagnosis for this job.",
            "If that lasts for more than a few seconds, ask your administrator whether trainyard-controller runs.",
        ),
        (None, None) => ("", "See `kubectl describe trainjob` and `kubectl trainjob logs`."),
    };
    let kind = job.failure.as_ref().and_then(|failure| Kind::parse(failure.kind.as_ref()?));
    let is_given_up = Reason::parse(&job.reason).is_some_and(Reason::is_verdict_on_a_pod_failure);
    let last_cause = kind.filter(|_| is_given_up).map(Kind::advice);
    // An initializer's reason says more than that it raised.
    let kind = kind.filter(|kind| match Reason::parse(&job.reason) {
        Some(Reason::InitializerFailed) => ![Kind::Exception, Kind::DownloadFailed].contains(kind),
        reason => reason.is_some_and(Reason::is_pod_failure),
    });
    let (meaning, advice) = kind.map_or((meaning, advice), |kind| (kind.meaning(), kind.advice()));
    let stranded = job.waits_for.as_deref().and_then(Reason::parse).filter(|wait| *wait == Reason::PeersFinished);
    let advice =
        [advice].into_iter().chain(last_cause).chain(stranded.map(Reason::advice)).collect::<Vec<_>>().join(" ");
    let kept = evidence.traces.kept_attempts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let kept = (!kept.is_empty()).then(|| format!("Kept logs, for `logs --attempt`: {kept}."));
    Explanation {
        name: job.name.clone(),
        phase: job.phase_name.clone(),
        reason: job.reason.clone(),
        message: job.message.clone(),
        meaning: meaning.into(),
        advice,
        facts: facts(job, now).into_iter().chain(kept).collect(),
        evidence,
        timeline: Timeline::of(job, now),
    }
}

fn facts(job: &Job, now: Timestamp) -> Vec<String> {
    let times = [("Created", Some(job.created)), ("started", job.started), ("finished", job.finished)];
    let times: Vec<_> =
        times.iter().filter_map(|(verb, time)| Some(format!("{verb} {} ago", text::since((*time)?, now)))).collect();
    let mut facts = vec![format!("{}, on runtime {}.", times.join(", "), job.runtime)];
    let percent = job.percent.map(|percent| format!(", at {percent}%")).unwrap_or_default();
    facts.extend(job.reported.map(|time| format!("Last report {} ago{percent}.", text::since(time, now))));
    facts.extend((job.restarts > 0).then(|| format!("Restarts for its own faults: {}.", job.restarts)));
    facts.extend((job.disruptions > 0).then(|| format!("Restarts for disruptions: {}.", job.disruptions)));
    facts.extend(job.managed_by.as_ref().map(|manager| format!("Managed by {manager}.")));
    facts.extend(job.probe_off.clone());
    facts.extend(job.in_kueue.then(|| "Kueue decides when it runs.".into()));
    let option = |key: &&str| job.annotations.get(*key).map(|value| format!("{key}={}", text::line(value)));
    let options: Vec<_> = Options::KEYS.iter().filter_map(option).collect();
    facts.extend((!options.is_empty()).then(|| options.join(" ")));
    facts
}

fn page(job: &Job, explanation: &Explanation, width: usize, now: Timestamp) -> Vec<String> {
    let indented = |text: &str, depth: usize| -> Vec<String> {
        text::wrap(text, width.saturating_sub(depth + 1)).iter().map(|line| format!("{:depth$}{line}", "")).collect()
    };
    let mut lines = vec![format!("{} is {}", style(&job.name).bold(), job.style().apply_to(job.state()))];
    lines.extend(indented(&explanation.meaning, 2));
    let mut section = |title: &str, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend([String::new(), style(title).bold().to_string()].into_iter().chain(body));
        }
    };
    let Evidence { pod_summary, pods, events, traces, unavailable } = &explanation.evidence;
    if explanation.message.trim_end_matches('.') != explanation.meaning.trim_end_matches('.') {
        section("Diagnosis", indented(&explanation.message, 2));
    }
    // Each error is shown once. Code isn't wrapped, and Python's underlining adds little.
    let is_news =
        |line: &str| !line.trim_matches([' ', '^', '~']).is_empty() && !explanation.message.contains(line.trim());
    let code = |trace: &Option<String>| {
        let is_shown = |line: &&str| {
            if line.starts_with(' ') { !line.trim_matches([' ', '^', '~']).is_empty() } else { is_news(line) }
        };
        trace.iter().flat_map(|trace| trace.lines()).filter(is_shown).map(|line| format!("  {line}")).collect()
    };
    section("Traceback", code(&traces.traceback));
    section("Stacks", code(&traces.stacks));
    let entry = |head: String, detail: &str| [indented(&head, 2), indented(detail, 4)].concat();
    let attempts = explanation.timeline.entries(job, now).into_iter().flat_map(|it| entry(it.figures, &it.message));
    section(
        "Attempts",
        attempts.chain(explanation.timeline.cost().iter().flat_map(|cost| indented(cost, 2))).collect(),
    );
    let facts = explanation.facts.iter().chain(pod_summary).chain(unavailable);
    section("Evidence", facts.flat_map(|fact| indented(fact, 2)).collect());
    let pod = |pod: &evidence::TroubledPod| {
        let is_blamed = job.failure.as_ref().is_some_and(|it| it.pod.as_ref() == Some(&pod.name) && it.error.is_some());
        let is_told =
            is_blamed || !is_news(&pod.detail) || traces.traceback.iter().any(|trace| trace.contains(&pod.detail));
        entry(format!("{}: {}", pod.name, pod.state), if is_told { "" } else { &pod.detail })
    };
    section("Pods", pods.iter().flat_map(pod).collect());
    let event = |event: &Event| {
        entry(format!("{} ago, {}: {}", text::since(event.time.0, now), event.object, event.reason), &event.message)
    };
    section("Events", events.iter().flat_map(event).collect());
    section("What to try", indented(&explanation.advice, 2));
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use trainyard_shared::api::AttemptEvidence;

    use super::*;
    use crate::{
        job::tests::{from_a_later_release, job, now},
        pod::{Pod, tests::pod},
    };

    fn shown(job: &Job, pods: &[Value], events: &[Value]) -> String {
        let evidence = Evidence::of(job, Some(&Pod::in_order(pods, job)), events);
        page(job, &explain(job, evidence, now()), 80, now()).join("\n")
    }

    fn warning(kind: &str, name: &str, message: &str) -> Value {
        let object = json!({"kind": kind, "name": name, "uid": name});
        json!({"involvedObject": object, "reason": "FailedScheduling", "message": message, "lastTimestamp": "2030-01-01T00:09:00Z"})
    }

    #[test]
    fn a_failed_rank_is_quoted_without_its_escapes() {
        let message = "Pod mnist-node-0-1-x7k2p failed first: ValueError: no labels";
        let job = job("mnist", json!({"phase": "Failed", "reason": "ContainerFailed", "message": message}));
        let tail = "Traceback (most recent call last):\n  File \"train.py\", line 9\n    ~~^^\n\u{1b}[31mValueError\u{1b}[0m: no labels\n";
        let ended = json!({"terminated": {"exitCode": 1, "reason": "Error", "message": tail}});
        let failed = json!({"phase": "Failed", "containerStatuses": [{"name": "node", "state": ended}]});
        insta::assert_snapshot!(shown(
            &job,
            &[pod("node", 0, json!({"phase": "Running"})), pod("node", 1, failed)],
            &[]
        ));
    }

    #[test]
    fn a_kept_traceback_and_its_kinds_advice_are_shown_and_the_error_only_once() {
        let (error, pod) = ("torch.OutOfMemoryError: CUDA out of memory", "mnist-node-0-1-x7k2p");
        let failure = json!({"pod": pod, "kind": "GpuOutOfMemory", "error": error, "time": "2030-01-01T00:08:00Z"});
        let message = format!("Pod {pod} failed first: {error}");
        let job = job(
            "mnist",
            json!({"phase": "Failed", "reason": "ContainerFailed", "message": message, "failure": failure}),
        );
        let traceback = Some(format!("  File \"train.py\", line 9, in \u{1b}[31mmain\n    ~~^^\n{error}"));
        let kept = AttemptEvidence { number: 1, pod: pod.into(), traceback, ..AttemptEvidence::default() };
        let mut event = warning("TrainJob", "mnist", &format!("An earlier wording: {error}"));
        (event["reason"], event["involvedObject"]["uid"]) = (json!("PeerLost"), json!(job.uid));
        let evidence = Evidence { traces: Traces::kept(&job, &[kept]), ..Evidence::of(&job, Some(&[]), &[event]) };
        insta::assert_snapshot!(page(&job, &explain(&job, evidence, now()), 80, now()).join("\n"));
    }

    #[test]
    fn attempts_are_a_timeline_with_what_they_have_cost() {
        let at = |minute: u8| format!("2030-01-01T00:0{minute}:00Z");
        let attempts = json!([
            {"number": 1, "startTime": at(0), "endTime": at(3), "reason": "Evicted", "kind": "NodeLost", "pod": "p",
             "node": "gpu-1", "message": "its node gpu-1 stopped answering", "progressPercentage": 20, "lostSeconds": 90},
            {"number": 2, "startTime": at(3), "endTime": at(5), "reason": "Suspended", "message": "The job was suspended"},
            {"number": 3, "startTime": at(6), "endTime": at(9), "reason": "ContainerFailed", "pod": "q", "node": "gpu-2",
             "message": "\u{1b}[31mValueError: no labels", "progressPercentage": 55, "lostSeconds": 0},
            {"number": 4, "startTime": at(9)},
        ]);
        let time = json!({"startingSeconds": 60, "trainingSeconds": 330, "lostSeconds": 90, "spentOn": "Lost", "since": at(9)});
        let status = json!({
            "phase": "Running", "reason": "Training", "message": "All trainer pods have started", "restarts": 1,
            "disruptions": 1, "attempts": attempts, "time": time,
            "trainerStatus": {"progressPercentage": 52, "lastUpdatedTime": at(9)},
        });
        insta::assert_snapshot!(shown(&job("mnist", status), &[], &[]));
    }

    #[test]
    fn an_unknown_phase_and_reason_keep_their_diagnosis() {
        let job = from_a_later_release();
        let page = shown(&job, &[], &[]);
        assert!(page.starts_with("mnist is Napping (Siesta)") && page.contains("Back at four."), "{page}");
        assert_eq!(json!(explain(&job, Evidence::of(&job, None, &[]), now()))["phase"], "Napping");
    }

    #[test]
    fn the_pod_that_the_status_blames_stands_for_its_cause_whatever_the_message_says() {
        let pods = [0, 1, 2].map(|index| pod("node", index, json!({"reason": "Evicted"})));
        for field in ["failure", "waiting"] {
            let job = job("mnist", json!({"message": "mnist-node-0-1-x7k2p", field: {"pod": "mnist-node-0-2-x7k2p"}}));
            let evidence = Evidence::of(&job, Some(&Pod::in_order(&pods, &job)), &[]);
            let names: Vec<_> = evidence.pods.iter().map(|pod| &pod.name).collect();
            assert_eq!(names, ["mnist-node-0-2-x7k2p"], "{field}");
        }
    }

    #[test]
    fn a_thousand_pods_with_one_cause_take_a_few_lines() {
        let cause = "0/3 nodes are available: 3 Insufficient nvidia.com/gpu.";
        let job = job("mnist", json!({"phase": "Pending", "reason": "Unschedulable", "message": cause}));
        let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": cause});
        let pods: Vec<_> = (0..1000).map(|index| pod("node", index, json!({"conditions": [condition]}))).collect();
        let mut events: Vec<_> = (0..1000).map(|i| warning("Pod", &format!("mnist-node-0-{i}-x7k2p"), cause)).collect();
        events.push(warning("Job", "mnist-2-node-0", "Another job's."));
        insta::assert_snapshot!(shown(&job, &pods, &events));
    }
}
