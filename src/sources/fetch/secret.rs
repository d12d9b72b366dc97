//! A password, token or key. It cannot be printed or saved.

use std::path::Path;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use ring::rand::SystemRandom;
use ring::signature::{RsaEncoding, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;

use super::error::FetchError;
use crate::support::decode;

/// Holds the secret, unless a file is named.
pub const SECRET_VARIABLE: &str = "SIGHTLINE_SECRET";

pub struct Secret(String);

pub struct SigningKey(RsaKeyPair);

impl Secret {
    pub fn load(file: Option<&Path>) -> Result<Option<Self>, FetchError> {
        let text = match file {
            Some(path) => {
                let bytes = std::fs::read(path).map_err(|it| FetchError::SecretFile(it.kind()))?;
                let text = decode::text(&bytes).map_err(|_| {
                    FetchError::SecretForm("text; convert a .pfx or .p12 file to PEM first")
                })?;
                text.into_owned()
            }
            None => std::env::var(SECRET_VARIABLE).unwrap_or_default(),
        };
        match text.trim_matches(['\r', '\n']) {
            blank if blank.trim().is_empty() && file.is_some() => {
                Err(FetchError::SecretForm("in its file, which is empty"))
            }
            "" => Ok(None),
            text => Ok(Some(Self(text.into()))),
        }
    }

    /// A password may start or end with a space.
    pub fn password(&self) -> &str {
        &self.0
    }

    pub fn token(&self) -> &str {
        self.0.trim()
    }
}

/// The value of an `Authorization` header.
pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
}

impl SigningKey {
    pub fn from_pem(pem: &str) -> Option<Self> {
        match PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()? {
            PrivateKeyDer::Pkcs8(key) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            _ => None,
        }
        .map(Self)
    }

    /// A signed JSON Web Token. `header` names the `padding`.
    pub fn sign(
        &self,
        padding: &'static dyn RsaEncoding,
        header: &Value,
        claims: &Value,
    ) -> Result<String, FetchError> {
        let [header, claims] =
            [header, claims].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string()));
        let signed = format!("{header}.{claims}");
        let mut signature = vec![0; self.0.public().modulus_len()];
        let signing = self.0.sign(padding, &SystemRandom::new(), signed.as_bytes(), &mut signature);
        signing.map_err(|_| FetchError::SecretForm("a key that can sign"))?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

/// What a JSON Web Token says, unverified. `Null` for any other token.
pub fn claims_of(token: &str) -> Value {
    let claims = token.split('.').nth(1).and_then(|it| BASE64_URL_SAFE_NO_PAD.decode(it).ok());
    claims.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default()
}
