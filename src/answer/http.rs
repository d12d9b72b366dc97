//! The one way in which Sightline makes an HTTP client.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// A client that contacts only the address that it is given: it follows no redirect and uses no
/// proxy. Every status is a reply, not an error. It trusts the system's certificates.
pub fn agent(timeout: Duration) -> Agent {
    let system = rustls_native_certs::load_native_certs().certs;
    let roots = if system.is_empty() {
        RootCerts::WebPki
    } else {
        system.iter().map(|der| Certificate::from_der(der).to_owned()).into()
    };
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and is the provider built in"
    )]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(roots);
    Agent::config_builder()
        .tls_config(tls.build())
        .timeout_global(Some(timeout))
        .max_redirects(0)
        .proxy(None)
        .http_status_as_error(false)
        .user_agent(concat!("sightline/", env!("CARGO_PKG_VERSION")))
        .build()
        .into()
}
