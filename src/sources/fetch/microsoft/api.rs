//! How an application signs in to Graph and to SharePoint, and how their lists page.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use ring::signature::RSA_PSS_SHA256;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use crate::sources::fetch::error::FetchError;
use crate::sources::fetch::paging::{Cursor, Following, elements, escaped, list_in, text_of};
use crate::sources::fetch::secret::{Secret, SigningKey, claims_of};
use crate::sources::fetch::session::{Caller, HttpSession, Pass, locked};
use crate::sources::fetch::settings::FetchSettings;
use crate::support::net;

/// Each cloud's Graph, and the domain of its sites.
const CLOUDS: [(&str, &str); 4] = [
    ("graph.microsoft.com", ".sharepoint.com"),
    ("graph.microsoft.us", ".sharepoint.us"),
    ("dod-graph.microsoft.us", ".sharepoint-mil.us"),
    ("microsoftgraph.chinacloudapi.cn", ".sharepoint.cn"),
];

pub struct Application {
    pub tenant: String,
    pub graph: Caller,
    credential: Arc<Credential>,
    /// By origin. Each has a token of its own.
    sharepoints: Mutex<BTreeMap<String, Arc<Caller>>>,
}

struct Credential {
    id: String,
    token_url: String,
    proof: Proof,
}

enum Proof {
    Certificate { key: Box<SigningKey>, thumbprint: String },
    ClientSecret(Secret),
}

impl Application {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        let tenant = settings.tenant.as_deref().unwrap_or_default().to_lowercase();
        let sign_in = settings.sign_in_or("https://login.microsoftonline.com")?;
        let credential = Arc::new(Credential {
            id: settings.user().into(),
            token_url: format!("{sign_in}/{}/oauth2/v2.0/token", escaped(&tenant)),
            proof: Proof::of(settings.secret()?)?,
        });
        let api = settings.api_or("https://graph.microsoft.com")?;
        let api = api.trim_end_matches("/v1.0");
        let graph = credential.caller(format!("{api}/v1.0"), api.into());
        Ok(Self { tenant, graph, credential, sharepoints: Mutex::default() })
    }

    /// SharePoint's own API refuses a token that was got with a client secret.
    pub fn has_certificate(&self) -> bool {
        matches!(self.credential.proof, Proof::Certificate { .. })
    }

    /// The origin of an address that Graph gave, if it is in the same cloud.
    pub fn own_origin(&self, address: &str) -> Result<String, FetchError> {
        let (url, graph) = (net::address(address)?, net::address(&self.graph.base)?);
        let is_in = |&(api, sites): &(&str, &str)| {
            graph.host_str() == Some(api) && url.host_str().is_some_and(|it| it.ends_with(sites))
        };
        let origin = url.origin().ascii_serialization();
        match url.origin() == graph.origin() || CLOUDS.iter().any(is_in) {
            true => Ok(origin),
            false => Err(FetchError::Elsewhere(origin)),
        }
    }

    pub fn sharepoint(&self, site: &str) -> Result<Arc<Caller>, FetchError> {
        let origin = self.own_origin(site)?;
        let new = || {
            let caller = self.credential.caller(origin.clone(), origin.clone());
            Arc::new(caller.header("Accept", "application/json;odata=nometadata"))
        };
        Ok(locked(&self.sharepoints).entry(origin.clone()).or_insert_with(new).clone())
    }
}

impl Proof {
    fn of(secret: Secret) -> Result<Self, FetchError> {
        let pem = secret.token();
        if !pem.contains("-----BEGIN") {
            return Ok(Self::ClientSecret(secret));
        }
        let certificate = CertificateDer::from_pem_slice(pem.as_bytes()).ok();
        let (key, certificate) =
            SigningKey::from_pem(pem).zip(certificate).ok_or(FetchError::SecretForm(
                "a certificate with its RSA key; put both in one PEM file, with no passphrase",
            ))?;
        let thumbprint = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, &certificate));
        Ok(Self::Certificate { key: key.into(), thumbprint })
    }
}

impl Credential {
    fn caller(self: &Arc<Self>, base: String, resource: String) -> Caller {
        let credential = self.clone();
        Caller::new(base).renewing(move |session| {
            let remedy = "check the tenant, the application's id, and that the certificate is uploaded to it";
            credential.token(session, &resource).map_err(|it| it.into_refused_sign_in(remedy))
        })
    }

    fn token(&self, session: &HttpSession, resource: &str) -> Result<Pass, FetchError> {
        let scope = format!("{resource}/.default");
        let mut form =
            vec![("grant_type", "client_credentials"), ("client_id", &self.id), ("scope", &scope)];
        let assertion;
        match &self.proof {
            Proof::ClientSecret(secret) => form.push(("client_secret", secret.token())),
            Proof::Certificate { key, thumbprint } => {
                let now = jiff::Timestamp::now().as_second();
                let header = json!({"alg": "PS256", "typ": "JWT", "x5t#S256": thumbprint});
                let claims = json!({
                    "aud": self.token_url, "iss": self.id, "sub": self.id,
                    "jti": format!("{:032x}", fastrand::u128(..)), "iat": now, "nbf": now, "exp": now + 600,
                });
                assertion = key.sign(&RSA_PSS_SHA256, &header, &claims)?;
                let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
                form.extend([("client_assertion_type", kind), ("client_assertion", &assertion)]);
            }
        }
        session.bearer(&self.token_url, &form)
    }
}

/// The application permissions that a caller's token holds. `None` if the token cannot be read,
/// which Microsoft does not promise.
pub fn roles(caller: &Caller, session: &HttpSession) -> Result<Option<Vec<String>>, FetchError> {
    let claims = caller.pass(session)?.map(|pass| claims_of(&pass.value)).unwrap_or_default();
    Ok(claims.is_object().then(|| elements(&claims["roles"]).iter().filter_map(text_of).collect()))
}

pub fn next_page(page: &Value, _: &Cursor) -> Following {
    list_in(page, "/value")?;
    Ok(text_of(&page["@odata.nextLink"]).or(text_of(&page["odata.nextLink"])).map(Cursor::at))
}
