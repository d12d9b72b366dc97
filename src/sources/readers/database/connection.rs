//! Connects to PostgreSQL. No message here repeats the address, which may hold a password.

use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::{Client, Config, NoTls};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("write the server as postgresql://user@host:5432/database")]
    Address,
    #[error("sslmode should be disable or verify-full")]
    Mode,
    #[error("sslrootcert {0} cannot be read: {1}")]
    Authority(String, pem::Error),
    #[error("cannot connect: {}; {}", cause(.0), .1)]
    Refused(postgres::Error, &'static str),
}

/// TLS is used unless the server is on this machine or `sslmode=disable` says otherwise, and the
/// server's certificate and name are always verified.
pub fn connect(address: &str) -> Result<Client, ConnectError> {
    let (base, query) = address.split_once('?').unwrap_or((address, ""));
    let (mut mode, mut root, mut kept) = (None, None, Vec::new());
    for pair in query.split('&') {
        match url::form_urlencoded::parse(pair.as_bytes()).next() {
            Some((key, value)) if key == "sslmode" => mode = Some(value),
            Some((key, value)) if key == "sslrootcert" => root = Some(value),
            _ => kept.push(pair),
        }
    }
    let mut config: Config =
        format!("{base}?{}", kept.join("&")).parse().map_err(|_| ConnectError::Address)?;
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(Duration::from_secs(15));
    }
    config.application_name("sightline");
    let is_local = config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(is_local);
    let wants_tls = match mode.as_deref() {
        Some("disable") => false,
        Some("require" | "verify-ca" | "verify-full") => true,
        None | Some("prefer" | "allow") => root.is_some() || !is_local,
        Some(_) => return Err(ConnectError::Mode),
    };
    let client = if wants_tls {
        config.ssl_mode(SslMode::Require).connect(tls(root.as_deref())?)
    } else {
        config.ssl_mode(SslMode::Disable).connect(NoTls)
    };
    client.map_err(|error| {
        let remedy = if wants_tls {
            "check the address and the password; name a private authority with ?sslrootcert=FILE"
        } else {
            "check the address, and give the password in PGPASSWORD"
        };
        ConnectError::Refused(error, remedy)
    })
}

/// The server's own words, or the innermost error.
pub fn cause(error: &postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(said), _) => said.message().into(),
        (None, Some(source)) => source.to_string(),
        (None, None) => error.to_string(),
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn tls(root: Option<&str>) -> Result<MakeRustlsConnect, ConnectError> {
    let certificates = match root.filter(|&root| root != "system") {
        Some(path) => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| ConnectError::Authority(path.into(), error))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    #[expect(deprecated, reason = "ring, the provider built in, lacks post-quantum key exchange")]
    let config = rustls::ClientConfig::builder().with_root_certificates(roots);
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}
