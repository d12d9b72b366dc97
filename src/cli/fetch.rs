//! `fetch`.

use std::io;
use std::path::PathBuf;

use anyhow::bail;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::Exit;
use super::output::{self, Lines, Output, note};
use crate::sources::fetch::{FetchError, FetchSettings, Fetched, Service};
use crate::support::text::count;
use crate::workspace::Error;
use crate::workspace::fetch::Fetch;

const GAPS_SHOWN: usize = 12;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sign in to a system, and save who may read what as an export
    ///
    /// It only reads. Give a SOURCE alone to see the sign-in to make for it. Run the same command
    /// again to go on after a stop, or to bring the export up to date. Exits 1 if something could
    /// not be fetched, which is then a gap of the export.
    #[command(after_help = EXAMPLES)]
    Fetch(Args),
}

const EXAMPLES: &str = "\
Examples:
  sightline fetch microsoft365
  sightline fetch drive --user admin@acme.test --secret-file key.json --out drive
  sightline fetch ldap --url ldaps://dc1.acme.test --user reader@acme.test --check";

#[derive(clap::Args)]
pub struct Args {
    /// The system to fetch from
    #[arg(value_parser = services(), ignore_case = true)]
    source: Service,
    /// The folder to write: a new one, or that of an earlier fetch
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Only check the sign-in, and name each permission that it lacks
    #[arg(long)]
    check: bool,
    /// The address of the site or server
    #[arg(long, value_name = "ADDRESS")]
    url: Option<String>,
    /// The account, the Google admin to act as, or the Entra application's id
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The file with the password, token, key or certificate [default: $SIGHTLINE_SECRET holds it]
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
    /// The Microsoft 365 or Chroma tenant
    #[arg(long, value_name = "ID")]
    tenant: Option<String>,
    /// The part of an LDAP directory to read, or Chroma's database
    #[arg(long, value_name = "NAME")]
    base: Option<String>,
    /// Keep to this site, drive, space, project or index; put commas between several
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Take the documents' text too
    #[arg(long)]
    text: bool,
    /// Turn on Confluence's admin key while fetching, to see restricted pages
    #[arg(long)]
    admin_key: bool,
    /// Fetch everything again, and use nothing of an earlier fetch
    #[arg(long)]
    afresh: bool,
    /// Where Microsoft or Google gives tokens [default: --url if that is given, else the vendor's]
    #[arg(long, value_name = "ADDRESS")]
    sign_in_url: Option<String>,
    #[command(flatten)]
    output: Output,
}

fn services() -> impl TypedValueParser<Value = Service> {
    let value =
        |it: Service| PossibleValue::new(it.name()).aliases(&it.names()[1..]).help(it.title());
    PossibleValuesParser::new(Service::ALL.map(value)).map(|name| {
        let is_it = |it: &Service| it.names().iter().any(|it| it.eq_ignore_ascii_case(&name));
        Service::ALL.into_iter().find(is_it).unwrap_or_default()
    })
}

pub fn run(Command::Fetch(args): Command) -> anyhow::Result<Exit> {
    let Args { source: service, url, sign_in_url, tenant, user, secret_file, base, only, .. } =
        args;
    let Args { text: with_text, admin_key, afresh, .. } = args;
    let settings = FetchSettings {
        service,
        url,
        sign_in_url,
        tenant,
        user,
        secret_file,
        base,
        only: only.iter().map(|name| name.trim().into()).collect(),
        text: with_text,
        admin_key,
        afresh,
    };
    if args.out.is_none() && !args.check {
        if settings != (FetchSettings { service, ..FetchSettings::default() }) {
            bail!("give the folder to write with --out DIR, or try the sign-in with --check");
        }
        output::to_stdout(|out| guide(service, &mut Lines::new(out)))?;
        return Ok(Exit::Clean);
    }
    let fetched = output::run(&Fetch { settings, folder: args.out.filter(|_| !args.check) });
    if let Err(Error::Fetch(FetchError::Needs { .. } | FetchError::Lacks(_))) = fetched {
        note(format_args!(
            "note: `sightline fetch {}` shows how to make the sign-in",
            service.name()
        ));
    }
    let fetched = fetched?;
    args.output.show(&fetched, text)?;
    Ok(if fetched.gaps.is_empty() { Exit::Clean } else { Exit::Found })
}

fn guide(service: Service, out: &mut Lines) -> io::Result<()> {
    out.line(format_args!("The sign-in for {}", service.title()))?;
    for (number, (step, to_copy)) in (1..).zip(service.steps()) {
        out.line(format_args!("  {number}. {step}"))?;
        to_copy.iter().try_for_each(|text| out.line(format_args!("       {text}")))?;
    }
    out.line("")?;
    out.line(format_args!("Then run `sightline fetch {} --out DIR` with", service.name()))?;
    out.table(service.prompts().iter().map(|it| {
        [
            "",
            it.detail.flag(),
            it.label,
            if it.needed.is_some() { "needed" } else { "" },
            it.example,
        ]
    }))
}

fn text(fetched: &Fetched, out: &mut Lines) -> io::Result<()> {
    let Some(folder) = &fetched.folder else {
        return out
            .line("The sign-in works, and lacks no permission that can be checked beforehand.");
    };
    for gap in fetched.gaps.iter().take(GAPS_SHOWN) {
        out.line(format_args!("Not fetched: {}: {}. {}", gap.what, gap.why, gap.remedy))?;
    }
    if fetched.gaps.len() > GAPS_SHOWN {
        let more = count(fetched.gaps.len() - GAPS_SHOWN, "more gap");
        out.line(format_args!("And {more}, which --format json lists."))?;
    }
    fetched.assumptions.iter().try_for_each(|it| out.line(format_args!("Assumed: {it}")))?;
    out.line(fetched.summary())?;
    let folder = folder.to_string_lossy();
    let folder = shlex::try_quote(&folder).unwrap_or_default();
    out.line(format_args!(
        "Open it with `sightline {folder}`. `sightline check {folder}` lists its gaps."
    ))
}
