//! How a service account acts as one person, and how Google's lists page.

use std::sync::Arc;

use ring::signature::RSA_PKCS1_SHA256;
use serde_json::{Value, json};

use crate::sources::fetch::error::FetchError;
use crate::sources::fetch::paging::{Cursor, Following, text_of};
use crate::sources::fetch::secret::SigningKey;
use crate::sources::fetch::session::{Caller, HttpSession, Pass};
use crate::sources::fetch::settings::FetchSettings;

pub const DRIVE_SCOPE: &str = "https://www.googleapis.com/auth/drive.readonly";
pub const DIRECTORY_SCOPES: [&str; 3] = [
    "https://www.googleapis.com/auth/admin.directory.user.readonly",
    "https://www.googleapis.com/auth/admin.directory.group.readonly",
    "https://www.googleapis.com/auth/admin.directory.domain.readonly",
];

#[derive(Clone)]
pub struct Delegation(Arc<ServiceAccount>);

struct ServiceAccount {
    address: String,
    key: SigningKey,
    token_url: String,
    drive_api: String,
    directory_api: String,
}

impl Delegation {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let file: Value = serde_json::from_str(settings.secret()?.token()).unwrap_or_default();
        let key = file["private_key"].as_str().and_then(SigningKey::from_pem);
        let (key, address) = key.zip(text_of(&file["client_email"])).ok_or(
            FetchError::SecretForm("a service account's JSON key; download one under its Keys"),
        )?;
        Ok(Self(Arc::new(ServiceAccount {
            address,
            key,
            token_url: settings.sign_in_or("https://oauth2.googleapis.com")? + "/token",
            drive_api: settings.api_or("https://www.googleapis.com")? + "/drive/v3",
            directory_api: settings.api_or("https://admin.googleapis.com")? + "/admin/directory/v1",
        })))
    }

    pub fn directory(&self, admin: &str) -> Caller {
        self.acting_as(&self.0.directory_api, admin, DIRECTORY_SCOPES.join(" "))
    }

    pub fn drive(&self, user: &str) -> Caller {
        self.acting_as(&self.0.drive_api, user, DRIVE_SCOPE.into())
    }

    pub fn token(
        &self,
        session: &HttpSession,
        user: &str,
        scope: &str,
    ) -> Result<Pass, FetchError> {
        let ServiceAccount { address, key, token_url, .. } = &*self.0;
        let now = jiff::Timestamp::now().as_second();
        let claims = json!({
            "iss": address, "sub": user, "scope": scope, "aud": token_url, "iat": now, "exp": now + 3600,
        });
        let assertion =
            key.sign(&RSA_PKCS1_SHA256, &json!({"alg": "RS256", "typ": "JWT"}), &claims)?;
        let grant = "urn:ietf:params:oauth:grant-type:jwt-bearer";
        session.bearer(token_url, &[("grant_type", grant), ("assertion", &assertion)])
    }

    fn acting_as(&self, api: &str, user: &str, scope: String) -> Caller {
        let (delegation, user) = (self.clone(), user.to_owned());
        Caller::new(api).renewing(move |session| delegation.token(session, &user, &scope))
    }
}

/// An empty list has no key, so a page is known by its `kind`.
pub fn next_page(page: &Value, cursor: &Cursor) -> Following {
    page["kind"].as_str().ok_or(FetchError::Unexpected)?;
    Ok(text_of(&page["nextPageToken"]).map(|token| cursor.with("pageToken", token)))
}
