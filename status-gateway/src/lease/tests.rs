use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::sleep;
use trainyard_platform::StopSignal;
use trainyard_shared::names::annotation::{FLUSHED, LAST_REPORT, OTHERS_WRITTEN_UNTIL, UNWRITABLE, WRITTEN_UNTIL};

use super::*;
use crate::writer::model::{World, key, pass, token};

mod turned_away;

#[derive(Default)]
struct Conditions {
    written: Vec<Written>,
    refuses: bool,
    /// Before a request is stored and answered.
    delay: Duration,
    certificate_has_expired: bool,
    ran_out_of_descriptors: bool,
}

#[derive(Debug, Clone)]
struct Written {
    acquired: Micros,
    renewed: Micros,
    annotations: BTreeMap<String, String>,
}

impl Written {
    fn time(&self, annotation: &str) -> Micros {
        self.annotations[annotation].parse::<Timestamp>().unwrap().as_microsecond()
    }

    /// In seconds, as the controller works it out.
    fn lag(&self, annotation: &str) -> f64 {
        (self.renewed - self.time(annotation)) as f64 / SECOND as f64
    }

    fn has(&self, annotation: &str) -> bool {
        self.annotations.contains_key(annotation)
    }
}

impl Host for Arc<Mutex<Conditions>> {
    async fn apply(&self, _: &str, lease: &v1::Lease) -> Result<(), Failure> {
        let delay = self.lock().delay;
        sleep(delay).await;
        if self.lock().refuses {
            return Err(Failure::other("down"));
        }
        let spec = lease.spec.clone().unwrap();
        let [acquired, renewed] = [spec.acquire_time, spec.renew_time].map(|time| time.unwrap().0.as_microsecond());
        let annotations = lease.metadata.annotations.clone().unwrap();
        self.lock().written.push(Written { acquired, renewed, annotations });
        Ok(())
    }

    fn has_valid_certificate(&self, _: Moment) -> bool {
        !self.lock().certificate_has_expired
    }

    fn refused_connections(&self) -> bool {
        self.lock().ran_out_of_descriptors
    }
}

/// A replica with a real queue and writer. Its Lease is renewed at 0 s, 2 s, 4 s and so on.
struct Rig {
    world: World,
    replica: Replica,
    conditions: Arc<Mutex<Conditions>>,
    signal: StopSignal,
    flush_ended: CancellationToken,
}

impl Rig {
    fn start() -> Self {
        Self::with_clock(|world| world.state.lock().clocks[0].clock())
    }

    fn with_clock(clock: impl FnOnce(&World) -> Clock) -> Self {
        let world = World::new(1);
        world.add_replica(1000.0, 1000);
        let (clock, signal, flush_ended) = (clock(&world), StopSignal::default(), CancellationToken::new());
        let (arrivals, serving) = (Arc::new(Arrivals::new(clock.clone())), Arc::new(Serving::new(signal.clone())));
        let replica = Replica { clock, arrivals, queue: world.queue(0), serving };
        let conditions: Arc<Mutex<Conditions>> = Arc::default();
        let lease = Lease::new(conditions.clone(), "lease".into(), replica.clone());
        tokio::spawn(lease.keep(watch::channel(true).1, flush_ended.clone()));
        Self { world, replica, conditions, signal, flush_ended }
    }

    fn last(&self) -> Written {
        self.conditions.lock().written.last().unwrap().clone()
    }

    fn terms(&self) -> usize {
        let written = &self.conditions.lock().written;
        written.chunk_by(|earlier, later| earlier.acquired == later.acquired).count()
    }

    fn keeps_clients(&self) -> bool {
        !self.replica.serving.sends_clients_away(Instant::now())
    }

    fn report_for_broken_job(&self, job: usize, watched: bool) {
        self.world.create(job, watched);
        self.world.state.lock().broken_jobs.push(key(job));
        self.world.report(0, &token(job), false);
    }

    fn signal(&self) -> Micros {
        self.signal.raise();
        self.world.true_time(Instant::now())
    }

    async fn end_flush(&self) {
        self.flush_ended.cancel();
        pass(5.0).await;
    }
}

#[test]
fn names_are_valid_and_have_the_prefix_once() {
    assert_eq!(name("trainyard-gateway-5d-x2", None), "trainyard-gateway-5d-x2");
    assert_eq!(name("My_Laptop.local", Some(10443)), "trainyard-gateway-my-laptop-local-10443");
}

#[tokio::test(start_paused = true)]
async fn a_jump_of_the_wall_clock_changes_neither_the_lags_nor_the_term() {
    let rig = Rig::start();
    pass(1.0).await;
    rig.report_for_broken_job(0, true);
    rig.replica.arrivals.arrive().accept();
    for (error, lag) in [(-3600, 1.0), (3600, 3.0), (0, 5.0)] {
        rig.world.set_clock(0, error);
        pass(2.0).await;
        assert_eq!([WRITTEN_UNTIL, LAST_REPORT].map(|annotation| rig.last().lag(annotation)), [lag, lag]);
    }
    assert_eq!(rig.terms(), 1);
}

#[tokio::test(start_paused = true)]
async fn renewals_differ_while_the_wall_clock_stands_still() {
    let rig = Rig::with_clock(|_| Clock::new(|| 5 * SECOND));
    pass(7.0).await;
    let times: Vec<_> = rig.conditions.lock().written.iter().map(|lease| lease.renewed - 5 * SECOND).collect();
    assert_eq!(times, [0, 1, 2, 3]);
}

#[tokio::test(start_paused = true)]
async fn only_an_accepted_report_is_the_last_report_but_any_open_request_is_waited_for() {
    let rig = Rig::start();
    pass(1.0).await;
    let refused = rig.replica.arrivals.arrive();
    pass(2.0).await;
    assert_eq!(rig.last().lag(WRITTEN_UNTIL), 1.0);
    drop(refused);
    pass(2.0).await;
    assert_eq!((rig.last().lag(WRITTEN_UNTIL), rig.last().has(LAST_REPORT)), (0.0, false));
}

#[tokio::test(start_paused = true)]
async fn an_unwritable_job_is_named_and_holds_no_other_back() {
    let rig = Rig::start();
    pass(1.0).await;
    rig.report_for_broken_job(0, true);
    rig.report_for_broken_job(1, false);
    pass(10.0).await;
    let lease = rig.last();
    assert_eq!(lease.annotations[UNWRITABLE], "team/job-0");
    assert_eq!([WRITTEN_UNTIL, OTHERS_WRITTEN_UNTIL].map(|annotation| lease.lag(annotation)), [9.0, 0.0]);
    assert_eq!(rig.replica.queue.backlog().unwritable, 2);

    rig.world.state.lock().broken_jobs.clear();
    pass(12.0).await;
    assert_eq!(rig.last().annotations.into_keys().collect::<Vec<_>>(), [WRITTEN_UNTIL]);
    assert_eq!(rig.replica.queue.backlog().unwritable, 0);
}

#[tokio::test(start_paused = true)]
async fn one_failure_does_not_make_a_job_unwritable() {
    let rig = Rig::start();
    rig.report_for_broken_job(0, true);
    // A review and a write take 40 ms at most, and the first backoff is 100 ms.
    pass(0.09).await;
    assert_eq!((rig.world.state.lock().requests.len(), rig.replica.queue.backlog().unwritable), (1, 0));
    pass(0.09).await;
    assert_eq!((rig.world.state.lock().requests.len(), rig.replica.queue.backlog().unwritable), (2, 1));
}

#[tokio::test(start_paused = true)]
async fn unwritable_jobs_that_are_not_named_hold_the_others_back() {
    let rig = Rig::start();
    pass(1.0).await;
    (0..200).for_each(|job| rig.report_for_broken_job(job, true));
    pass(2.0).await;
    rig.report_for_broken_job(200, true);
    pass(8.0).await;
    let lease = rig.last();
    let named: Vec<_> = lease.annotations[UNWRITABLE].split(',').collect();
    assert!(named.len() == 200 && !named.contains(&"team/job-200"));
    assert_eq!([WRITTEN_UNTIL, OTHERS_WRITTEN_UNTIL].map(|annotation| lease.lag(annotation)), [9.0, 7.0]);
}

#[tokio::test(start_paused = true)]
async fn clients_are_kept_only_from_the_first_renewal_on() {
    let rig = Rig::start();
    rig.conditions.lock().refuses = true;
    pass(0.5).await;
    assert!(!rig.keeps_clients());
    rig.conditions.lock().refuses = false;
    pass(0.6).await;
    assert!(rig.keeps_clients());
}

#[tokio::test(start_paused = true)]
async fn six_seconds_without_a_renewal_send_clients_away_and_end_the_term() {
    let troubles: [fn(&mut Conditions, bool); 3] = [
        |conditions, on| conditions.refuses = on,
        |conditions, on| conditions.delay = Duration::from_secs(if on { 3600 } else { 0 }),
        |conditions, on| conditions.certificate_has_expired = on,
    ];
    for set_trouble in troubles {
        let rig = Rig::start();
        pass(0.5).await;
        set_trouble(&mut rig.conditions.lock(), true);
        pass(5.4).await;
        assert!(rig.keeps_clients());
        pass(0.2).await;
        assert!(!rig.keeps_clients());
        set_trouble(&mut rig.conditions.lock(), false);
        pass(1.0).await;
        assert_eq!((rig.keeps_clients(), rig.terms()), (true, 2));
    }
}

#[tokio::test(start_paused = true)]
async fn a_few_failed_renewals_do_not_end_the_term() {
    let rig = Rig::start();
    pass(0.5).await;
    rig.conditions.lock().refuses = true;
    pass(4.0).await;
    rig.conditions.lock().refuses = false;
    pass(10.0).await;
    assert_eq!((rig.keeps_clients(), rig.terms()), (true, 1));
}

#[tokio::test(start_paused = true)]
async fn a_renewal_that_succeeds_too_late_is_the_last_of_its_term() {
    let rig = Rig::start();
    pass(0.5).await;
    rig.conditions.lock().delay = Duration::from_millis(4500);
    pass(2.0).await;
    rig.conditions.lock().delay = Duration::ZERO;
    pass(10.0).await;
    assert_eq!(rig.terms(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_report_that_was_lost_to_a_fault_ends_the_term() {
    let rig = Rig::start();
    pass(1.0).await;
    rig.replica.arrivals.note_failure();
    pass(10.0).await;
    assert_eq!(rig.terms(), 2);
}

#[tokio::test(start_paused = true)]
async fn without_descriptors_every_renewal_starts_a_term() {
    let rig = Rig::start();
    pass(1.0).await;
    rig.conditions.lock().ran_out_of_descriptors = true;
    pass(6.0).await;
    assert_eq!((rig.terms(), rig.last().acquired), (4, rig.last().renewed));
    rig.conditions.lock().ran_out_of_descriptors = false;
    pass(6.0).await;
    assert_eq!(rig.terms(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_long_flush_stays_in_its_term_and_promises_nothing_past_the_signal() {
    let rig = Rig::start();
    pass(1.0).await;
    let signalled = rig.signal();
    pass(2.0).await;
    rig.report_for_broken_job(0, true);
    pass(14.0).await;
    let flushing = rig.last();
    assert_eq!([WRITTEN_UNTIL, OTHERS_WRITTEN_UNTIL].map(|annotation| flushing.time(annotation)), [signalled; 2]);
    assert_eq!((flushing.lag(WRITTEN_UNTIL), flushing.has(FLUSHED)), (15.0, false));

    rig.world.state.lock().broken_jobs.clear();
    pass(9.0).await;
    rig.end_flush().await;
    assert_eq!((rig.last().time(WRITTEN_UNTIL), rig.last().has(FLUSHED), rig.terms()), (signalled, true, 1));
}

#[tokio::test(start_paused = true)]
async fn the_signal_counts_from_when_it_came_however_late_it_is_heeded() {
    let rig = Rig::start();
    pass(1.0).await;
    let signalled = rig.signal();
    pass(0.5).await;
    assert_eq!(rig.world.true_time(rig.signal.wait().await), signalled);
    rig.end_flush().await;
    assert_eq!(rig.last().time(WRITTEN_UNTIL), signalled);
}

#[tokio::test(start_paused = true)]
async fn a_stop_that_loses_a_report_is_not_called_flushed() {
    let losses: [fn(&Rig); 2] = [|rig| rig.report_for_broken_job(0, true), |rig| rig.replica.arrivals.note_failure()];
    for lose_a_report in losses {
        let rig = Rig::start();
        pass(1.0).await;
        rig.signal();
        lose_a_report(&rig);
        rig.end_flush().await;
        assert!(!rig.last().has(FLUSHED));
    }
}
