//! The only place where the clocks that a plan goes by are read.

use std::{sync::LazyLock, time::Instant};

use k8s_openapi::jiff::Timestamp;
use trainyard_shared::life::{Now, Steady};

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

pub fn steady() -> Steady {
    Steady::since_start(START.elapsed())
}

pub fn now() -> Now {
    Now { wall: Timestamp::now(), steady: steady() }
}
