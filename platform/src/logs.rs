//! Structured logs on stderr, with the flags and the line format of controller-runtime's zap logger.

use std::{backtrace::Backtrace, fmt, io::Write};

use k8s_openapi::jiff::Timestamp;
use serde_json::{Map, Value};
use tracing::{Event, Level, Subscriber, field::Field, level_filters::LevelFilter, span};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*, registry::LookupSpan};

#[derive(Debug, Clone, clap::Args)]
pub struct LogFlags {
    /// Default to the console encoder and the debug level
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "false", action = clap::ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    zap_devel: bool,

    /// The format of log lines; json unless --zap-devel is set
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    zap_encoder: Option<Encoder>,

    /// debug, info, warn, error, panic, or a verbosity of 1 or more; info unless --zap-devel is set
    #[arg(long, value_name = "LEVEL", value_parser = level)]
    zap_log_level: Option<LevelFilter>,

    /// Add a stack trace to lines of this level and above: info, error or panic
    #[arg(long, value_name = "LEVEL", value_parser = level, default_value = "panic")]
    zap_stacktrace_level: LevelFilter,

    /// The format of each line's time
    #[arg(long, value_name = "FORMAT", ignore_case = true, default_value = "rfc3339nano")]
    zap_time_encoding: TimeEncoding,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Encoder {
    Json,
    Console,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum TimeEncoding {
    Epoch,
    Millis,
    #[value(alias = "nano")]
    Nanos,
    Iso8601,
    Rfc3339,
    Rfc3339nano,
}

fn level(text: &str) -> Result<LevelFilter, &'static str> {
    match (text.to_ascii_lowercase().as_str(), text.parse::<u8>()) {
        ("panic", _) => Ok(LevelFilter::OFF),
        ("error", _) => Ok(LevelFilter::ERROR),
        ("warn", _) => Ok(LevelFilter::WARN),
        ("info", _) => Ok(LevelFilter::INFO),
        ("debug", _) | (_, Ok(1)) => Ok(LevelFilter::DEBUG),
        (_, Ok(2..)) => Ok(LevelFilter::TRACE),
        _ => Err("expected debug, info, warn, error, panic or a number above 0"),
    }
}

impl LogFlags {
    /// Sends this process's logs and panics to stderr. Later calls change nothing.
    pub fn install(&self) {
        let (encoder, level) =
            if self.zap_devel { (Encoder::Console, LevelFilter::DEBUG) } else { (Encoder::Json, LevelFilter::INFO) };
        let level = self.zap_log_level.unwrap_or(level);
        // Libraries stay silent at every level: kube logs whole bodies, with the credentials and tokens in them, and
        // actix lets any client fill the log. Their errors reach us as values.
        let ours = Targets::new()
            .with_target("trainyard", level)
            .with_target("actix_server", level.min(LevelFilter::WARN))
            .with_target("panic", Level::ERROR);
        let lines = Lines {
            encoder: self.zap_encoder.unwrap_or(encoder),
            time: self.zap_time_encoding,
            stack_traces: self.zap_stacktrace_level,
        };
        if tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(ours)).is_ok() {
            std::panic::set_hook(Box::new(|panic| tracing::error!(target: "panic", "{panic}")));
        }
    }
}

struct Lines {
    encoder: Encoder,
    time: TimeEncoding,
    stack_traces: LevelFilter,
}

impl Lines {
    /// Values are always written as JSON, so that no user's text can forge a line or reach a terminal as an escape.
    fn format(&self, now: Timestamp, level: Level, logger: &str, mut fields: Map<String, Value>) -> String {
        let message = fields.remove("message").unwrap_or_else(|| "".into()).to_string();
        let time: Value = match self.time {
            TimeEncoding::Epoch => (now.as_microsecond() as f64 / 1e6).into(),
            TimeEncoding::Millis => (now.as_microsecond() as f64 / 1e3).into(),
            TimeEncoding::Nanos => (now.as_nanosecond() as i64).into(),
            TimeEncoding::Iso8601 => format!("{now:.3}").into(),
            TimeEncoding::Rfc3339 => format!("{now:.0}").into(),
            TimeEncoding::Rfc3339nano => format!("{now:.9}").into(),
        };
        let fields = (!fields.is_empty()).then(|| Value::Object(fields).to_string());
        let line = match self.encoder {
            Encoder::Json => {
                let level = level.as_str().to_ascii_lowercase();
                let rest = fields.map_or("}".into(), |object| object.replacen('{', ",", 1));
                format!("{{\"level\":\"{level}\",\"ts\":{time},\"logger\":\"{logger}\",\"msg\":{message}{rest}\n")
            }
            Encoder::Console => {
                let (time, rest) = (time.to_string(), fields.map(|object| format!("\t{object}")).unwrap_or_default());
                format!("{}\t{level}\t{logger}\t{}{rest}\n", unquoted(&time), unquoted(&message))
            }
        };
        // JSON leaves these controls alone, and some terminals obey them.
        line.replace(|c| ('\u{7f}'..='\u{9f}').contains(&c), "\u{FFFD}")
    }
}

fn unquoted(json: &str) -> &str {
    json.strip_prefix('"').and_then(|json| json.strip_suffix('"')).unwrap_or(json)
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Lines {
    fn on_new_span(&self, attributes: &span::Attributes<'_>, id: &span::Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let mut fields = Fields::default();
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            fields.0.extend(span.extensions().get::<Fields>().into_iter().flat_map(|outer| outer.0.clone()));
        }
        event.record(&mut fields);
        let (level, logger) = (*event.metadata().level(), event.metadata().target());
        if level <= self.stack_traces || logger == "panic" {
            fields.0.insert("stacktrace".into(), Backtrace::force_capture().to_string().into());
        }
        // A closed stderr is no reason to stop serving.
        let _ = std::io::stderr().write_all(self.format(Timestamp::now(), level, logger, fields.0).as_bytes());
    }
}

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Fields {
    fn set(&mut self, field: &Field, value: impl Into<Value>) {
        self.0.insert(field.name().into(), value.into());
    }
}

impl tracing::field::Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, format!("{value:?}"));
    }
    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, value);
    }
    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, value);
    }
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, value);
    }
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, value);
    }
    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, value);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn line(encoder: Encoder, time: TimeEncoding, fields: Value) -> String {
        let now = Timestamp::new(1_700_000_000, 500_000_000).unwrap();
        let lines = Lines { encoder, time, stack_traces: LevelFilter::OFF };
        lines.format(now, Level::INFO, "here", fields.as_object().unwrap().clone())
    }

    #[test]
    fn json_lines_have_zaps_keys() {
        let line = line(Encoder::Json, TimeEncoding::Epoch, json!({"message": "hi", "jobs": 2}));
        let wanted = json!({"level": "info", "ts": 1_700_000_000.5, "logger": "here", "msg": "hi", "jobs": 2});
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), wanted);
    }

    #[test]
    fn users_text_cannot_forge_a_console_line() {
        let line = line(Encoder::Console, TimeEncoding::Iso8601, json!({"message": "a\nb\u{1b}[2J\u{9b}"}));
        assert_eq!(line, "2023-11-14T22:13:20.500Z\tINFO\there\ta\\nb\\u001b[2J\u{FFFD}\n");
    }
}
