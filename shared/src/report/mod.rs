//! The body of a progress report: checked against the CRD's limits, repaired where its meaning is clear, and written
//! out again in one form that the API server always accepts.
//!
//! Clients never retry, and send the same odd value every time, so a refusal would end a job's progress for good.

mod numbers;
mod plain;
mod repair;
#[cfg(test)]
mod tests;
mod text;
mod wire;

use std::{borrow::Cow, fmt::Write};

use k8s_openapi::jiff::Timestamp;
use serde_json::value::RawValue;

pub use self::{
    numbers::Numbers,
    repair::{Repair, Repairs},
};

pub const MOST_METRICS: usize = 256;
/// In characters, for a metric's name and for its value.
pub const LONGEST_TEXT: usize = 64;

const OPENING: &str = r#"{"trainerStatus":{"#;
const CLOSING: &str = "}}";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// `{"trainerStatus":{…}}`, which reads the same as JSON and as YAML.
    pub json: String,
    pub percent: Option<i32>,
    pub repairs: Repairs,
    /// Where in `json` the metrics begin. They come last.
    metrics_at: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("Invalid payload: {0}")]
    Payload(String),
    #[error("trainerStatus.{field}: {value} is out of range; send a number from 0 to {most}")]
    OutOfRange { field: &'static str, value: String, most: i32 },
}

impl Invalid {
    /// The problem may quote the body, so it is cut short.
    fn payload(problem: impl ToString) -> Self {
        Self::Payload(text::cut(&problem.to_string(), 200).into())
    }
}

impl Report {
    /// Gives `None` for a body without a `trainerStatus`.
    pub fn parse(body: &[u8], received: Timestamp) -> Result<Option<Self>, Invalid> {
        Ok(Self::parse_with_numbers(body, received)?.map(|(report, _)| report))
    }

    /// The numbers are those of the report as it is written out, and stay whole when it sheds its metrics.
    pub fn parse_with_numbers(body: &[u8], received: Timestamp) -> Result<Option<(Self, Numbers<'_>)>, Invalid> {
        let body = str::from_utf8(body).map_err(Invalid::payload)?;
        plain::read(body).map_or_else(|| Self::read_in_general(body, received), |plain| Ok(Some(plain)))
    }

    fn read_in_general(body: &str, received: Timestamp) -> Result<Option<(Self, Numbers<'_>)>, Invalid> {
        let body = body.strip_prefix('\u{feff}').unwrap_or(body);
        if text::is_too_deep(body) {
            return Err(Invalid::payload("it is nested too deeply"));
        }
        match wire::read(body) {
            Ok(status) => {
                status.map(|status| Self::build(&status, received, Repairs::default(), body.len())).transpose()
            }
            Err(error) => {
                let quoted = text::quote_non_finite(body).ok_or_else(|| Invalid::payload(error))?;
                let Some(status) = wire::read(&quoted).map_err(Invalid::payload)? else { return Ok(None) };
                let (report, numbers) = Self::build(&status, received, Repair::NotFinite.into(), body.len())?;
                Ok(Some((report, numbers.into_owned())))
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        self.percent == Some(100)
    }

    /// Leaves only the fields of a fixed size.
    pub fn shed_metrics(&mut self) {
        if self.json.len() > self.metrics_at + CLOSING.len() {
            self.json.replace_range(self.metrics_at.., CLOSING);
            self.repairs.add(Repair::MetricsShed);
        }
    }

    /// The members of `trainerStatus` in a report's `json`, without the braces.
    pub fn members(json: &[u8]) -> &[u8] {
        json.get(OPENING.len()..json.len().saturating_sub(CLOSING.len())).unwrap_or_default()
    }

    fn build<'a>(
        status: &wire::Status<'a>,
        received: Timestamp,
        mut repairs: Repairs,
        size: usize,
    ) -> Result<(Self, Numbers<'a>), Invalid> {
        let percent = whole_number("progressPercentage", status.progress_percentage, 100, &mut repairs)?;
        let eta =
            whole_number("estimatedRemainingSeconds", status.estimated_remaining_seconds, i32::MAX, &mut repairs)?;
        let time = status.last_updated_time.and_then(time).unwrap_or_else(|| {
            repairs.add(Repair::Time);
            received
        });

        let mut json = String::with_capacity(size);
        json.push_str(OPENING);
        // Writing to a String can't fail.
        if let Some(percent) = percent {
            let _ = write!(json, r#""progressPercentage":{percent},"#);
        }
        if let Some(eta) = eta {
            let _ = write!(json, r#""estimatedRemainingSeconds":{eta},"#);
        }
        let _ = write!(json, r#""lastUpdatedTime":"{time:.0}""#);
        let metrics_at = json.len();
        let metrics = status.metrics.as_deref().unwrap_or_default();
        let mut numbers = Numbers { percent, eta, metrics: Vec::with_capacity(metrics.len().min(MOST_METRICS)) };
        push_metrics(&mut json, metrics, &mut numbers, &mut repairs);
        json.push_str(CLOSING);
        Ok((Self { json, percent, repairs, metrics_at }, numbers))
    }
}

fn whole_number(
    field: &'static str,
    value: Option<&RawValue>,
    most: i32,
    repairs: &mut Repairs,
) -> Result<Option<i32>, Invalid> {
    let Some(written) = value.map(RawValue::get) else { return Ok(None) };
    // An endless ETA is what a trainer computes before its first step.
    if written == r#""NaN""# || (written == r#""Infinity""# && most == i32::MAX) {
        repairs.add(Repair::NotFinite);
        return Ok(None);
    }
    let number = match written {
        r#""Infinity""# | r#""-Infinity""# => f64::INFINITY,
        _ => written.parse().map_err(|_| Invalid::payload(format_args!("trainerStatus.{field} must be a number")))?,
    };
    if !(0.0..=f64::from(most)).contains(&number.floor()) {
        return Err(Invalid::OutOfRange { field, value: text::cut(written.trim_matches('"'), 32).into(), most });
    }
    if written.contains(['.', 'e', 'E']) {
        repairs.add(Repair::Fraction);
    }
    Ok(Some(number as i32))
}

/// Go reads neither years before 1 nor its own zero time, and no trainer ran before 1970.
fn time(value: &RawValue) -> Option<Timestamp> {
    text::string(value)?.parse().ok().filter(|time| *time >= Timestamp::UNIX_EPOCH)
}

fn push_metrics<'a>(json: &mut String, metrics: &[wire::Entry<'a>], numbers: &mut Numbers<'a>, repairs: &mut Repairs) {
    let mut count = 0;
    for metric in metrics {
        let pair = metric.as_ref().and_then(|metric| Some((scalar(metric.0.name?)?, scalar(metric.0.value?)?)));
        let Some((name, value)) = pair else {
            repairs.add(Repair::EmptyMetric);
            continue;
        };
        if count == MOST_METRICS {
            repairs.add(Repair::SurplusMetrics);
            break;
        }
        json.push_str(if count == 0 { r#","metrics":[{"name":"# } else { r#",{"name":"# });
        let name = name.push_to(json, repairs);
        json.push_str(r#","value":"#);
        numbers.push(name, &value.push_to(json, repairs));
        json.push('}');
        count += 1;
    }
    if count > 0 {
        json.push(']');
    }
}

/// A metric's name or value.
struct Scalar<'a> {
    text: Cow<'a, str>,
    was_string: bool,
}

/// A number keeps its spelling, so that no digit is lost.
fn scalar(value: &RawValue) -> Option<Scalar<'_>> {
    match value.get().as_bytes().first()? {
        b'[' | b'{' => None,
        b'"' => text::string(value).filter(|text| !text.is_empty()).map(|text| Scalar { text, was_string: true }),
        _ => Some(Scalar { text: value.get().into(), was_string: false }),
    }
}

impl<'a> Scalar<'a> {
    /// Returns the text as it is kept.
    fn push_to(mut self, json: &mut String, repairs: &mut Repairs) -> Cow<'a, str> {
        let kept = text::cut(&self.text, LONGEST_TEXT);
        if kept.len() < self.text.len() {
            repairs.add(Repair::LongText);
            self.text = kept.to_owned().into();
        }
        if !self.was_string {
            repairs.add(Repair::NotText);
        }
        text::push_quoted(json, &self.text);
        self.text
    }
}
