//! Who is closed, and when.

use std::sync::Arc;

use tokio::time::{Duration, advance};

use super::{Budget, connection::Ending, seat::Ticket, seating::Seating};

const KIB: usize = 1024;

fn seating(connections: usize, bytes: usize) -> Arc<Seating> {
    Arc::new(Seating::new(Budget { listener: "test", connections, bytes }))
}

/// An empty tenant is a stranger.
fn enter(seating: &Arc<Seating>, tenant: &str) -> Ticket {
    let ticket = Ticket::take(seating).0;
    if !tenant.is_empty() {
        ticket.0.prove(tenant);
    }
    ticket
}

fn closed(tickets: &[Ticket]) -> Vec<usize> {
    (0..tickets.len()).filter(|index| tickets[*index].0.connection.is_closed()).collect()
}

fn serve(ticket: &Ticket, bytes: usize, ending: &Ending) {
    ticket.0.received(bytes);
    ticket.0.connection.request_began();
    ticket.0.connection.request_ended(ending);
}

#[tokio::test(start_paused = true)]
async fn the_oldest_stranger_goes_for_a_newcomer() {
    let seating = seating(4, KIB);
    let mut tickets = Vec::from(["team", "", "", ""].map(|tenant| enter(&seating, tenant)));
    advance(Duration::from_secs(3)).await;
    tickets.extend([(); 3].map(|()| enter(&seating, "")));
    assert_eq!((closed(&tickets), seating.take_turned_away()), (vec![1, 2, 3], false));
    tickets.push(enter(&seating, ""));
    assert_eq!((closed(&tickets), seating.take_turned_away()), (vec![1, 2, 3, 4], true));
}

#[tokio::test(start_paused = true)]
async fn a_tenant_that_takes_every_seat_loses_its_own_idle_connections() {
    let seating = seating(8, KIB);
    let mut tickets: Vec<_> = ["quiet"].iter().chain(&["greedy"; 7]).map(|tenant| enter(&seating, tenant)).collect();
    tickets[1].0.connection.request_began();
    tickets.extend([(); 2].map(|()| enter(&seating, "")));
    assert_eq!(closed(&tickets), [2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_has_left_frees_its_place_and_its_bytes() {
    let seating = seating(2, 100 * KIB);
    let stays = enter(&seating, "");
    stays.0.received(40 * KIB);
    for tenant in ["", "team", ""] {
        enter(&seating, tenant).0.received(50 * KIB);
    }
    assert!(!stays.0.connection.is_closed());
}

#[tokio::test(start_paused = true)]
async fn many_small_strangers_do_not_close_one_large_request() {
    let seating = seating(100, 100 * KIB);
    let mut tickets: Vec<_> = (0..10).map(|_| enter(&seating, "")).collect();
    tickets.iter().for_each(|ticket| ticket.0.received(10 * KIB));
    tickets.push(enter(&seating, ""));
    tickets[10].0.received(30 * KIB);
    assert_eq!((closed(&tickets), seating.take_turned_away()), (vec![0, 1, 2], true));
}

#[tokio::test(start_paused = true)]
async fn the_tenant_that_holds_the_most_bytes_loses_a_large_holder() {
    let seating = seating(10, 1000 * KIB);
    let tickets = ["", "quiet", "greedy", "greedy", "greedy", "greedy"].map(|tenant| enter(&seating, tenant));
    for (ticket, kib) in tickets.iter().zip([10, 400, 10, 200, 200, 200]) {
        ticket.0.received(kib * KIB);
    }
    assert_eq!((closed(&tickets), seating.take_turned_away()), (vec![3], false));
}

#[tokio::test(start_paused = true)]
async fn large_requests_wait_until_closed_connections_are_dropped() {
    let seating = seating(10, 100 * KIB);
    let [closed, large, usual] = [(); 3].map(|()| enter(&seating, ""));
    for (ticket, kib) in [(&closed, 60), (&large, 60), (&usual, 4)] {
        ticket.0.received(kib * KIB);
    }
    assert_eq!([&large, &usual].map(|ticket| ticket.0.may_read()), [false, true]);
    drop(closed);
    assert!(large.0.may_read());
}

#[tokio::test(start_paused = true)]
async fn a_buffer_that_has_grown_counts_after_its_request() {
    let seating = seating(10, 250 * KIB);
    let tickets = [(); 3].map(|()| enter(&seating, ""));
    for ticket in &tickets {
        serve(ticket, 100 * KIB, &Ending::default());
        (0..100).for_each(|_| serve(ticket, 4 * KIB, &Ending::default()));
    }
    assert_eq!(closed(&tickets), [0]);
}

#[tokio::test(start_paused = true)]
async fn what_is_left_unfinished_is_closed_in_time() {
    let seating = seating(10, 1000 * KIB);
    let tickets = [(); 5].map(|()| enter(&seating, ""));
    let [_silent, chunked, second_head, idle, served] = &tickets;
    serve(chunked, 100, &Ending { left_body_unread: true, ..Ending::default() });
    [second_head, idle].into_iter().for_each(|ticket| serve(ticket, 100, &Ending::default()));
    served.0.connection.request_began();
    let mut closed_after = [None; 5];
    for second in 1..200 {
        [chunked, second_head].into_iter().for_each(|trickling| trickling.0.received(1));
        advance(Duration::from_secs(1)).await;
        seating.close_the_overdue();
        closed(&tickets).into_iter().for_each(|index| closed_after[index] = closed_after[index].or(Some(second)));
    }
    assert_eq!(closed_after, [Some(11), Some(1), Some(11), Some(121), None]);
}
