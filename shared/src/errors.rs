//! Errors, worded for the person who ran the program.

use std::error::Error;

/// An error and its causes, of which many errors already quote some.
pub fn causes(error: &impl AsRef<dyn Error>) -> String {
    let mut error = error.as_ref();
    let mut text = error.to_string();
    while let Some(source) = error.source() {
        let cause = source.to_string();
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
        error = source;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, thiserror::Error)]
    #[error("{0}")]
    struct Context(&'static str, #[source] Box<dyn Error>);

    #[test]
    fn a_cause_that_is_already_quoted_is_not_repeated() {
        let connecting = Context("can't connect: refused", "refused".into());
        let error: Box<dyn Error> = Context("--kubeconfig", connecting.into()).into();
        assert_eq!(causes(&error), "--kubeconfig: can't connect: refused");
    }
}
