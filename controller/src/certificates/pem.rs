//! Keys and certificates as text.

use pem::{EncodeConfig, LineEnding, Pem};

pub fn encode(label: &str, der: &[u8]) -> String {
    // The crate's default is CRLF. Go and OpenSSL write LF, and a bundle may hold their blocks beside ours.
    pem::encode_config(&Pem::new(label, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_have_64_characters_and_end_with_a_line_feed() {
        let wanted = format!("-----BEGIN KEY-----\n{}\nAAAA\n-----END KEY-----\n", "A".repeat(64));
        assert_eq!(encode("KEY", &[0; 51]), wanted);
    }
}
