//! Where a log was left. It can only be read again from a whole second, so the lines up to here must be skipped.

use k8s_openapi::jiff::Timestamp;

#[derive(Default)]
pub struct Cursor {
    /// The newest time printed, and how many lines had it.
    newest: Option<(Timestamp, usize)>,
    /// While catching up: how many lines with that time are still to come again.
    repeats: Option<usize>,
}

impl Cursor {
    pub fn has_begun(&self) -> bool {
        self.newest.is_some()
    }

    /// Starts another read, and returns the time to read from.
    pub fn resume(&mut self) -> Option<Timestamp> {
        let (time, count) = self.newest?;
        self.repeats = Some(count);
        Timestamp::from_second(time.as_second()).ok()
    }

    /// A line without a time continues the one before it.
    pub fn is_new(&mut self, time: Option<Timestamp>) -> bool {
        let Some(time) = time else { return self.repeats.is_none() };
        match (&mut self.newest, &mut self.repeats) {
            (Some((newest, _)), Some(_)) if time < *newest => return false,
            (Some((newest, _)), Some(repeats @ 1..)) if time == *newest => {
                *repeats -= 1;
                return false;
            }
            (Some((newest, count)), _) if time == *newest => *count += 1,
            // Standard output and standard error are stamped apart, so times may step back.
            (Some((newest, _)), _) if time < *newest => {}
            (newest, _) => *newest = Some((time, 1)),
        }
        self.repeats = None;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(cursor: &mut Cursor, millis: &[i64]) -> Vec<i64> {
        millis.iter().copied().filter(|time| cursor.is_new(Timestamp::from_millisecond(*time).ok())).collect()
    }

    #[test]
    fn a_second_read_prints_each_line_once() {
        let mut cursor = Cursor::default();
        assert_eq!(cursor.resume(), None);
        assert_eq!(printed(&mut cursor, &[1200, 1100, 1900, 1900]), [1200, 1100, 1900, 1900]);
        assert_eq!(cursor.resume(), Timestamp::from_second(1).ok());
        assert_eq!(printed(&mut cursor, &[1200, 1100, 1900, 1900, 1900, 2000, 1950]), [1900, 2000, 1950]);
    }
}
