//! Whether the account of an LDAP entry can sign in.

use jiff::Timestamp;

use super::ldif_syntax::{LdapObject, normal_dn};
use crate::model::import::{Form, Question};
use crate::model::{Problem, time};
use crate::sources::import::{Batch, Intake};
use crate::sources::parse_time;
use crate::sources::table::{Tone, boolean};

const ACCOUNT_DISABLED: i64 = 2;
/// True where 389 DS, eDirectory, OpenDJ or AD LDS has switched an account off.
const LOCKS: [&str; 4] =
    ["nsaccountlock", "logindisabled", "ds-pwp-account-disabled", "msds-useraccountdisabled"];
const STATUSES: [&str; 5] =
    ["inetuserstatus", "orclisenabled", "zimbraaccountstatus", "accountstatus", "employeestatus"];
/// The time of a lock that only an administrator lifts.
const FOR_GOOD: &str = "000001010000";

/// `policies` are the export's password policies.
pub fn is_active(
    entry: &LdapObject,
    policies: &[&LdapObject],
    intake: &mut Intake,
    batch: &mut Batch,
) -> Result<bool, Problem> {
    let is_disabled = entry
        .number::<i64>("useraccountcontrol")?
        .is_some_and(|it| it & ACCOUNT_DISABLED != 0)
        || LOCKS.iter().any(|lock| entry.text(lock).is_some_and(|it| boolean(&it) == Some(true)))
        || STATUSES.iter().filter_map(|status| entry.text(status)).any(|it| is_ended(&it))
        || entry.text("sambaacctflags").is_some_and(|flags| flags.contains('D'))
        || entry.text("pwdaccountlockedtime").is_some_and(|it| it.starts_with(FOR_GOOD));
    if is_disabled {
        return Ok(false);
    }
    let lock_ends = match seconds(entry, "pwdaccountlockedtime")? {
        Some(locked) => match lockout_duration(entry, policies)? {
            0 => return Ok(false),
            duration => Some(locked.saturating_add(duration)),
        },
        None => None,
    };
    let start = lock_ends.max(seconds(entry, "pwdstarttime")?);
    let end = [seconds(entry, "pwdendtime")?, windows_expiry(entry)?, shadow_expiry(entry)?];
    let end = end.into_iter().flatten().min();
    if start.is_none() && end.is_none() {
        return Ok(true);
    }
    let prompt = "Some accounts have an expiry. As of which date should it be judged?";
    let question = Question::new("ldap.date", prompt, Form::Line).or_default("now");
    let now = match intake.ask(question).as_deref() {
        Some("now") => Timestamp::now(),
        date => parse_time(date.unwrap_or_default())
            .map_err(|why| entry.origin.error(format!("ldap.date: {why}")))?,
    };
    batch.assume(&format!(
        "The expiry of accounts and of lockouts is judged as of {}.",
        time::show_now(now)
    ));
    let now = now.as_second();
    Ok(start.is_none_or(|start| start <= now) && end.is_none_or(|end| now < end))
}

fn is_ended(status: &str) -> bool {
    Tone::of(status) == Some(Tone::Ended) || status.eq_ignore_ascii_case("closed")
}

/// In seconds, and 0 for a lockout that never lapses. The server's default policy is not in an
/// export, so it is known only if all the policies there agree.
fn lockout_duration(entry: &LdapObject, policies: &[&LdapObject]) -> Result<i64, Problem> {
    let own = entry.text("pwdpolicysubentry").map(|dn| normal_dn(&dn));
    let candidates =
        policies.iter().filter(|policy| own.as_ref().is_none_or(|dn| policy.dn == *dn));
    let duration = |policy: &&LdapObject| Ok(policy.number("pwdlockoutduration")?.unwrap_or(0));
    let mut durations = candidates.map(duration).collect::<Result<Vec<i64>, Problem>>()?;
    durations.dedup();
    match durations[..] {
        [only] => Ok(only),
        _ => Err(entry.origin.error(format!(
            "{:?} was locked out, and no one password policy says for how long; export its policy too, and name it in pwdPolicySubentry if there are several",
            entry.dn
        ))),
    }
}

/// A generalized time, such as `20260302093000Z`, in seconds since 1970.
fn seconds(entry: &LdapObject, attribute: &str) -> Result<Option<i64>, Problem> {
    let Some(text) = entry.text(attribute) else { return Ok(None) };
    if text.starts_with(FOR_GOOD) {
        return Ok(Some(i64::MIN));
    }
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let zone = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    let spelt = format!("{digits:0<14}{}", if zone == "Z" { "+0000" } else { zone });
    match Timestamp::strptime("%Y%m%d%H%M%S%z", spelt) {
        Ok(time) => Ok(Some(time.as_second())),
        Err(_) if text.starts_with("9999") => Ok(Some(i64::MAX)),
        Err(_) => Err(entry.origin.error(format!("{attribute} should be a time; export it again"))),
    }
}

fn windows_expiry(entry: &LdapObject) -> Result<Option<i64>, Problem> {
    const STEPS_A_SECOND: i64 = 10_000_000;
    const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;
    let steps = entry.number::<i64>("accountexpires")?.filter(|&it| it > 0 && it != i64::MAX);
    Ok(steps.map(|steps| steps / STEPS_A_SECOND - SECONDS_FROM_1601_TO_1970))
}

fn shadow_expiry(entry: &LdapObject) -> Result<Option<i64>, Problem> {
    let days = entry.number::<i64>("shadowexpire")?.filter(|&days| days > 0);
    Ok(days.map(|days| days.saturating_mul(24 * 60 * 60)))
}
