//! Who is closed, and when.

use std::sync::Arc;

use tokio::time::{Duration, advance};

use super::{Budget, connection::Ending, room::Room, seat::Ticket};

const KIB: usize = 1024;

fn room(connections: usize, bytes: usize) -> Arc<Room> {
    Arc::new(Room::new(Budget { listener: "test", connections, bytes }))
}

/// An empty tenant is a stranger.
fn enter(room: &Arc<Room>, tenant: &str) -> Ticket {
    let ticket = Ticket::take(room).0;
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
    let room = room(4, KIB);
    let mut tickets = Vec::from(["team", "", "", ""].map(|tenant| enter(&room, tenant)));
    advance(Duration::from_secs(3)).await;
    tickets.extend([(); 3].map(|()| enter(&room, "")));
    assert_eq!((closed(&tickets), room.take_turned_away()), (vec![1, 2, 3], false));
    tickets.push(enter(&room, ""));
    assert_eq!((closed(&tickets), room.take_turned_away()), (vec![1, 2, 3, 4], true));
}

#[tokio::test(start_paused = true)]
async fn a_tenant_that_fills_the_room_loses_its_own_idle_connections() {
    let room = room(8, KIB);
    let mut tickets: Vec<_> = ["quiet"].iter().chain(&["greedy"; 7]).map(|tenant| enter(&room, tenant)).collect();
    tickets[1].0.connection.request_began();
    tickets.extend([(); 2].map(|()| enter(&room, "")));
    assert_eq!(closed(&tickets), [2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_has_left_frees_its_place_and_its_bytes() {
    let room = room(2, 100 * KIB);
    let stays = enter(&room, "");
    stays.0.received(40 * KIB);
    for tenant in ["", "team", ""] {
        enter(&room, tenant).0.received(50 * KIB);
    }
    assert!(!stays.0.connection.is_closed());
}

#[tokio::test(start_paused = true)]
async fn large_holders_go_for_bytes_and_strangers_before_others() {
    let room = room(10, 1000 * KIB);
    let tickets = ["", "team", "", "", ""].map(|tenant| enter(&room, tenant));
    for (ticket, kib) in tickets.iter().zip([10, 400, 400, 400, 400]) {
        ticket.0.received(kib * KIB);
    }
    assert_eq!(closed(&tickets), [2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_buffer_that_has_grown_counts_after_its_request() {
    let room = room(10, 250 * KIB);
    let tickets = [(); 3].map(|()| enter(&room, ""));
    for ticket in &tickets {
        serve(ticket, 100 * KIB, &Ending::default());
        (0..100).for_each(|_| serve(ticket, 4 * KIB, &Ending::default()));
    }
    assert_eq!(closed(&tickets), [0]);
}

#[tokio::test(start_paused = true)]
async fn what_is_left_unfinished_is_closed_in_time() {
    let room = room(10, 1000 * KIB);
    let tickets = [(); 5].map(|()| enter(&room, ""));
    let [_silent, chunked, second_head, idle, served] = &tickets;
    serve(chunked, 100, &Ending { left_body_unread: true, ..Ending::default() });
    [second_head, idle].into_iter().for_each(|ticket| serve(ticket, 100, &Ending::default()));
    served.0.connection.request_began();
    let mut closed_after = [None; 5];
    for second in 1..200 {
        [chunked, second_head].into_iter().for_each(|trickling| trickling.0.received(1));
        advance(Duration::from_secs(1)).await;
        room.close_the_overdue();
        closed(&tickets).into_iter().for_each(|index| closed_after[index] = closed_after[index].or(Some(second)));
    }
    assert_eq!(closed_after, [Some(11), Some(1), Some(11), Some(121), None]);
}
