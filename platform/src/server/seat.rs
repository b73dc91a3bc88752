//! A connection's place in its listener's seating. Its socket and its requests keep the books through it.

use std::{
    cell::Cell,
    rc::Rc,
    sync::Arc,
    task::{Poll, ready},
};

use actix_http::{
    ConnectionType, HttpMessage, Payload, Request, Response, Version,
    body::{BodySize, BoxBody, MessageBody},
};
use actix_web::HttpRequest;
use futures::{
    StreamExt,
    future::{AbortHandle, AbortRegistration},
    stream,
};

use super::{
    connection::{Connection, Ending},
    seating::Seating,
};

#[derive(Clone)]
pub struct Seat {
    seating: Arc<Seating>,
    pub connection: Arc<Connection>,
}

/// Gives up the seat when it is dropped.
pub struct Ticket(pub Seat);

impl Ticket {
    /// The connection's future must end when the registration is aborted.
    pub fn take(seating: &Arc<Seating>) -> (Self, AbortRegistration) {
        let (closer, closed) = AbortHandle::new_pair();
        let connection = Arc::new(Connection::new(closer));
        seating.enter(&connection);
        (Self(Seat { seating: seating.clone(), connection }), closed)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        // An HTTP/2 request may outlast its connection, and must take no more of the budget.
        self.0.connection.close();
        self.0.seating.leave(&self.0.connection);
    }
}

impl Seat {
    /// A usual request never has to wait, because it fits in the buffers that any connection has.
    pub fn may_read(&self) -> bool {
        !(self.seating.is_behind() && self.connection.is_holder())
    }

    pub fn received(&self, bytes: usize) {
        self.charge(self.connection.received(bytes));
    }

    pub fn prove(&self, tenant: &str) {
        if self.connection.tenant().is_none() {
            self.seating.prove(&self.connection, tenant.into());
        }
    }

    fn charge(&self, held: Option<usize>) {
        if let Some(bytes) = held {
            self.seating.charge(&self.connection, bytes);
        }
    }
}

/// Tells the listener that this request's client is one of the tenant's, so that strangers are closed before it.
pub fn prove(request: &HttpRequest, tenant: &str) {
    if let Some(seat) = request.conn_data::<Seat>() {
        seat.prove(tenant);
    }
}

/// The same, for a listener without routes.
pub fn prove_direct(request: &Request, tenant: &str) {
    if let Some(seat) = request.conn_data::<Seat>() {
        seat.prove(tenant);
    }
}

/// A request that is being served.
pub struct Visit {
    seat: Seat,
    /// The bytes that were read of its body, and whether those are all.
    body: Option<Rc<Cell<(usize, bool)>>>,
    ending: Ending,
}

impl Visit {
    pub fn begin(request: &mut Request) -> Option<Self> {
        let seat = request.conn_data::<Seat>()?.clone();
        seat.charge(seat.connection.request_began());
        // Actix itself closes a connection when a body of a stated length is left unread.
        let is_open_ended = request.version() == Version::HTTP_2 || request.chunked().unwrap_or(false);
        Some(Self { seat, body: is_open_ended.then(|| follow_body(request)), ending: Ending::default() })
    }

    pub fn end(mut self, response: &mut Response<BoxBody>) {
        let (body_bytes, was_read) = self.body.as_ref().map_or((0, true), |body| body.get());
        let answer_bytes = if let BodySize::Sized(bytes) = response.body().size() { bytes as usize } else { 0 };
        self.ending = Ending { body_bytes, left_body_unread: !was_read, answer_bytes };
        if !was_read {
            response.head_mut().set_connection_type(ConnectionType::Close);
        }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.seat.charge(self.seat.connection.request_ended(&self.ending));
    }
}

fn follow_body(request: &mut Request) -> Rc<Cell<(usize, bool)>> {
    let (progress, mut body) = (Rc::new(Cell::new((0, false))), request.take_payload());
    let noted = progress.clone();
    let followed = stream::poll_fn(move |context| {
        let chunk = ready!(body.poll_next_unpin(context));
        let bytes = chunk.iter().flatten().map(|chunk| chunk.len()).sum::<usize>();
        noted.set((noted.get().0 + bytes, chunk.is_none()));
        Poll::Ready(chunk)
    });
    *request.payload() = Payload::Stream { payload: Box::pin(followed) };
    progress
}
