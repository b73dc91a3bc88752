//! Gauges about the jobs. They are made from the cache at each scrape, so they go when a job does.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use prometheus::{
    IntGauge, Opts,
    core::{Collector, Desc},
    proto::{Gauge, LabelPair, Metric, MetricFamily, MetricType},
};
use trainyard_shared::{
    api::Phase,
    config::{Configuration, JobMetrics},
    life::Job,
    names::gauge,
};

use crate::{
    cache::{Cache, Freshness},
    clock,
    election::Leadership,
};

const FAMILIES: [(&str, &str); 15] = [
    ("leader_election_master_status", "1 on the leader, 0 on a standby."),
    ("trainyard_jobset_installed", "1 if the cluster has the JobSet API."),
    ("trainyard_jobs", "TrainJobs, by phase."),
    ("trainyard_job_series_dropped", "Per-job series that are left out for the limits in jobMetrics."),
    ("trainyard_job_phase", "Always 1, with the job's phase as a label."),
    ("trainyard_job_restarts", "How often the job was restarted for a fault of its own."),
    ("trainyard_job_disruptions", "How often it was restarted for a fault of the cluster's."),
    ("trainyard_job_lost_seconds", "The time that its restarts have cost it."),
    ("trainyard_job_goodput_ratio", "The share of its unsuspended time that was neither lost nor spent starting."),
    ("trainyard_job_avoided_node", "Always 1, with a node that was blamed for one of its restarts as a label."),
    (gauge::PROGRESS, "The progress that the job last reported."),
    (gauge::ETA, "The time left, as the job last reported it."),
    (gauge::LAST_REPORT, "When its last stored report arrived."),
    (gauge::METRIC, "The numeric training metrics in that report."),
    (
        "trainyard_job_stall_exempt",
        "1 while a gateway can't write the job's reports, so that it can't be called stalled.",
    ),
];

/// An index into [`FAMILIES`].
#[derive(Clone, Copy)]
enum Family {
    Leader,
    JobSetInstalled,
    Jobs,
    Dropped,
    Phase,
    Restarts,
    Disruptions,
    Lost,
    Goodput,
    AvoidedNode,
    Progress,
    Eta,
    LastReport,
    Metric,
    StallExempt,
}

struct Series {
    family: Family,
    label: Option<(&'static str, String)>,
    value: f64,
}

struct Gauges {
    cache: Arc<Cache>,
    leadership: Leadership,
    lease: String,
    limits: JobMetrics,
    /// Claims the families' names in the registry.
    claims: Vec<IntGauge>,
}

pub fn register(cache: &Arc<Cache>, leadership: &Leadership, config: &Configuration) -> prometheus::Result<()> {
    let claims = FAMILIES.iter().map(|(name, help)| IntGauge::with_opts(Opts::new(*name, *help)));
    prometheus::register(Box::new(Gauges {
        cache: cache.clone(),
        leadership: leadership.clone(),
        lease: config.leader_election.resource_name.clone(),
        limits: config.job_metrics.clone(),
        claims: claims.collect::<Result<_, _>>()?,
    }))
}

impl Gauges {
    fn is_exempt(&self, job: &Job) -> bool {
        job.options.has_timeout() && self.cache.reception.lock().is_exempt(&job.key, clock::steady())
    }
}

impl Collector for Gauges {
    fn desc(&self) -> Vec<&Desc> {
        self.claims.iter().flat_map(Collector::desc).collect()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let mut samples: [Vec<Metric>; FAMILIES.len()] = Default::default();
        let mut add = |series: Series, job: Option<&Job>| samples[series.family as usize].push(sample(series, job));
        let leads = self.leadership.holds();
        let installed = *self.cache.jobsets.freshness.borrow() != Freshness::NotServed;
        add(Series { family: Family::Leader, label: Some(("name", self.lease.clone())), value: leads.into() }, None);
        add(Series { family: Family::JobSetInstalled, label: None, value: installed.into() }, None);
        // Only from the leader, so that a sum counts each job once.
        if leads {
            let mut jobs: Vec<_> = self.cache.jobs.all().into_iter().map(|(_, job)| job).collect();
            for phase in Phase::ALL {
                let value = jobs.iter().filter(|job| job.status.phase == Some(phase)).count() as f64;
                add(Series { family: Family::Jobs, label: Some(("phase", phase.to_string())), value }, None);
            }
            put_in_order(&mut jobs);
            let (mut room, mut dropped) = (self.limits.max_series, 0);
            for job in jobs.iter().filter(|_| self.limits.max_series > 0) {
                let (mut series, surplus) = series_of(job, self.limits.max_series_per_job);
                if self.is_exempt(job) {
                    series.push(Series { family: Family::StallExempt, label: None, value: 1.0 });
                }
                dropped += surplus;
                match room.checked_sub(series.len()) {
                    Some(left) => {
                        room = left;
                        series.into_iter().for_each(|series| add(series, Some(job)));
                    }
                    None => dropped += series.len(),
                }
            }
            add(Series { family: Family::Dropped, label: None, value: dropped as f64 }, None);
        }
        let families = FAMILIES.iter().zip(samples).map(|((name, help), samples)| {
            let mut family = MetricFamily::default();
            family.set_name(name.to_string());
            family.set_help(help.to_string());
            family.set_field_type(MetricType::GAUGE);
            family.set_metric(samples);
            family
        });
        families.collect()
    }
}

/// Who gets series under the limit: jobs that run first, the namespaces in turn, and the same ones at each scrape.
fn put_in_order(jobs: &mut Vec<Arc<Job>>) {
    let rank = |job: &Job| match job.status.phase {
        Some(Phase::Running | Phase::Stalled | Phase::Restarting) => 0,
        Some(Phase::Complete | Phase::Failed) => 2,
        _ => 1,
    };
    jobs.sort_by_key(|job| job.created);
    let mut ahead = HashMap::<_, usize>::new();
    let mut place =
        |job: &Job| *ahead.entry((rank(job), job.key.namespace.clone())).and_modify(|it| *it += 1).or_default();
    let mut placed: Vec<_> = jobs.drain(..).map(|job| ((rank(&job), place(&job)), job)).collect();
    placed.sort_by_key(|(place, _)| *place);
    jobs.extend(placed.into_iter().map(|(_, job)| job));
}

/// The job's series, and how many of its training metrics are over the limit.
fn series_of(job: &Job, most_metrics: usize) -> (Vec<Series>, usize) {
    let Some(phase) = job.status.phase else { return (Vec::new(), 0) };
    let report = job.status.trainer_status.clone().unwrap_or_default();
    let arrived = report.observed_time.map(|time| time.0).or(report.last_updated_time.map(|time| time.0));
    let now = clock::now().wall;
    let time = job.status.time.as_ref().map(|time| time.until(now));
    let plain = [
        (Family::Restarts, Some(job.status.restarts.unwrap_or(0).into())),
        (Family::Disruptions, time.as_ref().map(|_| job.status.disruptions.unwrap_or(0).into())),
        (Family::Lost, time.map(|time| time.lost_seconds.into())),
        (Family::Goodput, job.status.goodput(now)),
        (Family::Progress, report.progress_percentage.map(f64::from)),
        (Family::Eta, report.estimated_remaining_seconds.map(f64::from)),
        (Family::LastReport, arrived.map(|time| time.as_second() as f64)),
    ];
    let mut series = vec![Series { family: Family::Phase, label: Some(("phase", phase.to_string())), value: 1.0 }];
    series.extend(plain.into_iter().filter_map(|(family, value)| Some(Series { family, label: None, value: value? })));
    let avoided =
        |node: &String| Series { family: Family::AvoidedNode, label: Some(("node", node.clone())), value: 1.0 };
    series.extend(BTreeSet::from_iter(&job.status.avoided_nodes).into_iter().map(avoided));

    let mut names = HashSet::new();
    let mut numeric = report.metrics.into_iter().filter_map(|metric| {
        let (name, value) = (metric.name.replace(char::is_control, " "), metric.value.trim().parse().ok()?);
        // Prometheus refuses a scrape with two series of the same labels.
        names.insert(name.clone()).then_some(Series { family: Family::Metric, label: Some(("metric", name)), value })
    });
    series.extend(numeric.by_ref().take(most_metrics));
    (series, numeric.count())
}

fn sample(series: Series, job: Option<&Job>) -> Metric {
    let of_job = job.map(|job| [("namespace", job.key.namespace.to_string()), ("trainjob", job.key.name.to_string())]);
    let labels = of_job.into_iter().flatten().chain(series.label).map(|(name, value)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.into());
        pair.set_value(value);
        pair
    });
    let (mut metric, mut gauge) = (Metric::from_label(labels.collect()), Gauge::default());
    gauge.set_value(series.value);
    metric.set_gauge(gauge);
    metric
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn one_namespace_does_not_take_all_series() {
        let stored = [("a", "Complete"), ("a", "Running"), ("a", "Running"), ("a", "Running"), ("b", "Running")];
        let job = |(number, (namespace, phase)): (usize, &(&str, &str))| {
            let created = format!("2026-01-01T00:00:0{number}Z");
            let metadata = json!({"namespace": namespace, "name": number.to_string(), "creationTimestamp": created});
            serde_json::from_str(&json!({"metadata": metadata, "status": {"phase": phase}}).to_string()).unwrap()
        };
        let mut jobs: Vec<Arc<Job>> = stored.iter().enumerate().map(job).collect();
        put_in_order(&mut jobs);
        assert_eq!(jobs.iter().map(|job| job.key.to_string()).collect::<Vec<_>>(), ["a/1", "b/4", "a/2", "a/3", "a/0"]);
    }
}
