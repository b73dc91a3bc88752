use super::*;
use crate::{
    cluster::tests::answering,
    job::tests::{job, later_status},
    problem::Kind,
};

type Answer = Option<(u16, String)>;

fn list(items: &[Value]) -> Answer {
    Some((200, json!({"metadata": {"resourceVersion": "1"}, "items": items}).to_string()))
}

fn event(kind: &str, object: Value) -> Answer {
    Some((200, format!("{}\n", json!({"type": kind, "object": object}))))
}

fn failure(code: u16, message: &str) -> Value {
    json!({"kind": "Status", "status": "Failure", "code": code, "message": message})
}

fn error(code: u16, message: &str) -> Answer {
    Some((code, failure(code, message).to_string()))
}

/// `answer` is told the seconds since the start, and whether the request is a watch.
fn follow(answer: impl Fn(u64, bool) -> Answer + Send + Sync + 'static) -> Follower {
    let start = Instant::now();
    let cluster = answering(move |uri| answer(start.elapsed().as_secs(), uri.contains("watch=true")));
    Follower::pods(&cluster, &job("mnist", json!({})))
}

async fn next(follower: &mut Follower) -> anyhow::Result<Update> {
    timeout(Duration::from_secs(100), follower.next()).await.expect("no update")
}

/// Each problem that was reported, and what came after them.
async fn after_losses(follower: &mut Follower) -> (Vec<String>, anyhow::Result<Update>) {
    let mut problems = Vec::new();
    while problems.len() < 100 {
        match next(follower).await {
            Ok(Update::Lost(problem)) => problems.push(problem.message),
            other => return (problems, other),
        }
    }
    panic!("still retrying: {}", problems[0]);
}

#[tokio::test(start_paused = true)]
async fn a_lasting_refusal_is_reported_at_once_and_then_ends_the_watch() {
    for (code, wanted) in [(403, "cannot list"), (401, "server refuses your credentials")] {
        let (problems, end) = after_losses(&mut follow(move |_, _| error(code, "cannot list"))).await;
        assert_eq!([&problems[0], &end.unwrap_err().to_string()], [wanted; 2]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_outage_between_short_refusals_is_outlived() {
    let mut follower = follow(|second, _| match second {
        ..10 | 60..70 => error(403, "no roles yet"),
        10..60 => error(503, "away"),
        _ => list(&[]),
    });
    let (mut problems, end) = after_losses(&mut follower).await;
    problems.dedup();
    assert_eq!(problems, ["no roles yet", "away", "no roles yet"]);
    assert_eq!(end.unwrap(), Update::Listed(Vec::new()));
}

#[tokio::test(start_paused = true)]
async fn lost_history_is_made_up_for_without_a_warning() {
    let mut follower = follow(|_, is_watch| if is_watch { event("ERROR", failure(410, "too old")) } else { list(&[]) });
    for _ in 0..2 {
        assert_eq!(next(&mut follower).await.unwrap(), Update::Listed(Vec::new()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_that_stops_answering_is_reported() {
    let mut follower = follow(|second, is_watch| if second == 0 && !is_watch { list(&[]) } else { None });
    assert_eq!(next(&mut follower).await.unwrap(), Update::Listed(Vec::new()));
    assert_eq!(
        next(&mut follower).await.unwrap(),
        Update::Lost(Kind::Disconnected.because("server didn't answer within 30s"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_watch_that_says_nothing_is_replaced_within_half_a_minute() {
    let pod = || json!({"metadata": {"name": "a", "resourceVersion": "2"}});
    let mut follower = follow(move |second, is_watch| match (second, is_watch) {
        (_, false) => list(&[]),
        (0, true) => None,
        (_, true) => event("ADDED", pod()),
    });
    assert_eq!(next(&mut follower).await.unwrap(), Update::Listed(Vec::new()));
    assert_eq!(timeout(Duration::from_secs(30), next(&mut follower)).await.unwrap().unwrap(), Update::Applied(pod()));
}

fn many() -> Vec<Value> {
    (0..10 * PAGE).map(|number| json!({"metadata": {"name": number.to_string()}})).collect()
}

#[tokio::test(start_paused = true)]
async fn a_long_list_is_not_repeated_while_quiet_and_a_dead_network_is_still_noticed() {
    let start = Instant::now();
    let cluster = answering(move |uri| match start.elapsed().as_secs() {
        _ if uri.contains("watch=true") => None,
        ..200 if uri.ends_with("limit=1") => list(&[]),
        ..200 => list(&many()),
        _ => None,
    });
    let mut follower = Follower::jobs(&cluster, None);
    assert!(matches!(follower.next().await.unwrap(), Update::Listed(_)));
    assert!(matches!(follower.next().await.unwrap(), Update::Lost(_)));
    assert!(start.elapsed().as_secs() >= 200);
}

#[tokio::test(start_paused = true)]
async fn a_user_who_may_not_watch_lists_a_page_a_second() {
    let start = Instant::now();
    let mut follower = follow(|_, is_watch| if is_watch { error(403, "cannot watch") } else { list(&many()) });
    for _ in 0..2 {
        assert!(matches!(after_losses(&mut follower).await.1.unwrap(), Update::Listed(_)));
    }
    assert!(start.elapsed() >= 10 * PAUSE);
}

#[tokio::test(start_paused = true)]
async fn a_job_is_followed_into_an_unknown_status() {
    let object = |status| json!({"metadata": {"name": "mnist", "uid": "u", "resourceVersion": "2"}, "status": status});
    let cluster = answering(move |uri| match uri.contains("watch=true") {
        true => event("MODIFIED", object(later_status())),
        false => list(&[object(json!({}))]),
    });
    let mut follower = JobFollower::start(&cluster, &Job::read(&object(json!({}))).unwrap());
    for wanted in ["Pending", "Napping (Siesta)"] {
        let JobUpdate::Now(job) = follower.next().await.unwrap() else { panic!("{wanted} was not seen") };
        assert_eq!(job.state(), wanted);
    }
}
