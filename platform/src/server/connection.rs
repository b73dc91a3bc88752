//! What one connection holds, and by when it must get on.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::future::AbortHandle;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{IDLE_TIMEOUT, READ_TIMEOUT};
use crate::fair::Tenant;

/// Every connection has buffers of this size, so they are part of the budget of connections.
const FREE_BYTES: usize = 8 << 10;
/// Actix's read buffer grows to at most this, and never shrinks.
const LARGEST_BUFFER: usize = 256 << 10;
/// Where actix has a timeout of its own, that comes first, because it answers with 408.
const GRACE: Duration = Duration::from_secs(1);

pub struct Connection {
    /// A later connection has a higher one.
    pub number: u64,
    pub opened: Instant,
    tenant: OnceLock<Tenant>,
    closer: AbortHandle,
    usage: Mutex<Usage>,
}

struct Usage {
    is_http2: bool,
    open_requests: usize,
    /// Received, and not yet answered.
    unanswered: usize,
    /// The most that its read buffer has had to hold.
    buffer: usize,
    /// Of the last answer, which may not have been read yet.
    answer: usize,
    /// It holds only while no request is open: routes have their own.
    deadline: Instant,
}

/// How a request ended.
#[derive(Default)]
pub struct Ending {
    pub body_bytes: usize,
    pub left_body_unread: bool,
    pub answer_bytes: usize,
}

impl Connection {
    pub fn new(closer: AbortHandle) -> Self {
        static NUMBERS: AtomicU64 = AtomicU64::new(0);
        let opened = Instant::now();
        let deadline = opened + READ_TIMEOUT;
        let usage = Usage { is_http2: false, open_requests: 0, unanswered: 0, buffer: 0, answer: 0, deadline };
        let number = NUMBERS.fetch_add(1, Ordering::Relaxed);
        Self { number, opened, tenant: OnceLock::new(), closer, usage: Mutex::new(usage) }
    }

    pub fn tenant(&self) -> Option<&Tenant> {
        self.tenant.get()
    }

    pub fn set_tenant(&self, tenant: Tenant) {
        let _ = self.tenant.set(tenant);
    }

    pub fn close(&self) {
        self.closer.abort();
    }

    pub fn is_closed(&self) -> bool {
        self.closer.is_aborted()
    }

    pub fn is_idle(&self) -> bool {
        let usage = self.usage.lock();
        usage.open_requests == 0 && usage.unanswered == 0
    }

    pub fn is_holder(&self) -> bool {
        self.usage.lock().held() > 0
    }

    pub fn is_overdue(&self, now: Instant) -> bool {
        let usage = self.usage.lock();
        usage.open_requests == 0 && now >= usage.deadline + GRACE
    }

    pub fn shook_hands(&self, is_http2: bool) {
        let mut usage = self.usage.lock();
        (usage.is_http2, usage.deadline) = (is_http2, Instant::now() + READ_TIMEOUT);
    }

    // These three return the bytes that it now holds, if that has changed.

    pub fn received(&self, bytes: usize) -> Option<usize> {
        self.change(|usage| {
            // Actix times only a connection's first head. HTTP/2 sends frames of its own between requests.
            if usage.unanswered == 0 && !usage.is_http2 {
                usage.deadline = usage.deadline.min(Instant::now() + READ_TIMEOUT);
            }
            usage.unanswered = usage.unanswered.saturating_add(bytes);
            usage.buffer = usage.buffer.max(usage.unanswered.min(LARGEST_BUFFER));
        })
    }

    pub fn request_began(&self) -> Option<usize> {
        self.change(|usage| {
            usage.open_requests += 1;
            // Over HTTP/1, a request is served only when the answer before it has gone out.
            if !usage.is_http2 {
                usage.answer = 0;
            }
        })
    }

    pub fn request_ended(&self, ending: &Ending) -> Option<usize> {
        self.change(|usage| {
            usage.open_requests -= 1;
            usage.unanswered =
                if usage.open_requests == 0 { 0 } else { usage.unanswered.saturating_sub(ending.body_bytes) };
            usage.answer = usage.answer.max(ending.answer_bytes);
            // Actix would read a chunked body to its end, however far off.
            let is_done = ending.left_body_unread && !usage.is_http2;
            usage.deadline = Instant::now() + if is_done { Duration::ZERO } else { IDLE_TIMEOUT };
        })
    }

    fn change(&self, change: impl FnOnce(&mut Usage)) -> Option<usize> {
        let mut usage = self.usage.lock();
        let before = usage.held();
        change(&mut usage);
        Some(usage.held()).filter(|held| *held != before)
    }
}

impl Usage {
    fn held(&self) -> usize {
        let further_streams = self.open_requests.saturating_sub(1) * FREE_BYTES;
        let parts = [self.unanswered.max(self.buffer), self.answer];
        parts.into_iter().filter(|bytes| *bytes > FREE_BYTES).sum::<usize>() + further_streams
    }
}
