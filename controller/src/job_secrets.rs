//! The keys in a job's Secrets: ssh for MPI, and CurveZMQ for Flux.

use std::collections::BTreeMap;

use aws_lc_rs::agreement::{PrivateKey, X25519};
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use base64::{Engine, engine::general_purpose::STANDARD};
use trainyard_shared::render::KeyKind;

use crate::certificates::pem;

const Z85: &[u8; 85] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

#[derive(Debug, thiserror::Error)]
#[error("could not generate a key")]
pub struct Error(#[from] Unspecified);

pub trait Generate {
    /// A new key, as the `stringData` of its Secret.
    fn generate(self) -> Result<BTreeMap<String, String>, Error>;
}

impl Generate for KeyKind {
    fn generate(self) -> Result<BTreeMap<String, String>, Error> {
        Ok(match self {
            Self::Ssh => {
                let key = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING)?;
                let private = pem::encode("PRIVATE KEY", key.to_pkcs8v1()?.as_ref());
                let public = authorized_key(key.public_key().as_ref());
                [(Self::SSH_PRIVATE.into(), private), (Self::SSH_PUBLIC.into(), public)].into()
            }
            Self::Curve => {
                let mut secret = [0; 32];
                aws_lc_rs::rand::fill(&mut secret)?;
                [(Self::CURVE_CERTIFICATE.into(), curve_certificate(&secret)?)].into()
            }
        })
    }
}

/// RFC 5656, section 3.1: the key's type, its curve and its point, each after its length.
fn authorized_key(point: &[u8]) -> String {
    const TYPE: &str = "ecdsa-sha2-nistp256";
    let fields = [TYPE.as_bytes(), b"nistp256", point];
    let blob = fields.map(|field| [&(field.len() as u32).to_be_bytes(), field].concat()).concat();
    format!("{TYPE} {}\n", STANDARD.encode(blob))
}

/// The file that `flux keygen` would write.
fn curve_certificate(secret: &[u8; 32]) -> Result<String, Unspecified> {
    let public = PrivateKey::from_private_key(&X25519, secret)?.compute_public_key()?;
    let (public, secret) = (z85(public.as_ref()), z85(secret));
    Ok(format!(
        "metadata\n    name = \"trainyard\"\ncurve\n    public-key = \"{public}\"\n    secret-key = \"{secret}\"\n"
    ))
}

/// ZeroMQ's RFC 32, for a length that is a multiple of four.
fn z85(bytes: &[u8]) -> String {
    let words = bytes.as_chunks().0.iter().map(|word| u32::from_be_bytes(*word));
    let digits = words.flat_map(|word| (0..5).rev().map(move |place| word / 85_u32.pow(place) % 85));
    digits.map(|digit| char::from(Z85[digit as usize])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn z85_matches_the_example_in_its_rfc() {
        assert_eq!(z85(&[0x86, 0x4F, 0xD2, 0x6F, 0xB5, 0x59, 0xF7, 0x5B]), "HelloWorld");
    }

    #[test]
    fn curve_certificate_has_the_client_pair_of_the_zmq_curve_manual() {
        let hex = "7BB864B489AFA3671FBE69101F94B38972F24816DFB01B51656B3FEC8DFD0888";
        let secret = std::array::from_fn(|at| u8::from_str_radix(&hex[2 * at..2 * at + 2], 16).unwrap());
        let certificate = curve_certificate(&secret).unwrap();
        assert!(certificate.contains("    secret-key = \"D:)Q[IlAW!ahhC2ac:9*A}h:p?([4%wOTJ%JR%cs\"\n"));
        assert!(certificate.contains("    public-key = \"Yne@$w-vo<fVvi]a<NY6T1ed:M$fCG*[IaLV{hID\"\n"));
    }

    #[test]
    fn every_key_is_new() {
        for kind in [KeyKind::Ssh, KeyKind::Curve] {
            assert_ne!(kind.generate().unwrap(), kind.generate().unwrap());
        }
    }
}
