//! The DNS names that Kubernetes requires of its objects, by the API server's rules.

pub const LONGEST_LABEL: usize = 63;
pub const LONGEST_SUBDOMAIN: usize = 253;

/// An RFC 1123 label, such as a namespace's name.
pub fn is_label(name: &str) -> bool {
    name.len() <= LONGEST_LABEL && is_shaped_like_label(name)
}

/// An RFC 1035 label, such as a TrainJob's name: a label that starts with a letter.
pub fn is_rfc_1035_label(name: &str) -> bool {
    is_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase())
}

/// An RFC 1123 subdomain, such as a Secret's name. The API server limits only the whole, and not each part.
pub fn is_subdomain(name: &str) -> bool {
    name.len() <= LONGEST_SUBDOMAIN && name.split('.').all(is_shaped_like_label)
}

/// Whether the text could stand in the middle of a label.
pub fn has_only_label_characters(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Whether a name can go into a URL's path or a selector as it is. The API server judges the rest.
pub fn is_safe_in_url(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.split('.').all(has_only_label_characters)
}

fn is_shaped_like_label(name: &str) -> bool {
    !name.is_empty() && has_only_label_characters(name) && !name.starts_with('-') && !name.ends_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_accepts_what_the_stricter_ones_do_and_more() {
        let rules = [is_rfc_1035_label, is_label, is_subdomain, is_safe_in_url];
        let long = |length| "a".repeat(length);
        for (names, wanted) in [
            (&["a", "a-1", &long(63)][..], [true, true, true, true]),
            (&["1", "1-a"], [false, true, true, true]),
            (&["a.b", &long(64), &long(253)], [false, false, true, true]),
            (&["a-", "a.", "a..b", "a.-b", &long(254)], [false, false, false, true]),
            (&["", "-a", "..", "A", "é", "a_b", "a/b", "a,b", "a?b", "a\n"], [false; 4]),
        ] {
            for name in names {
                assert_eq!(rules.map(|rule| rule(name)), wanted, "{name:?}");
            }
        }
    }
}
