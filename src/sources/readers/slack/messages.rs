//! Messages, gathered into threads and freed of Slack's markup.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::{Captures, Regex};
use serde::Deserialize;
use smol_str::format_smolstr;

use super::kinds::MESSAGES;
use crate::model::{Content, Doc, Name, Origin, name};
use crate::sources::import::file_names::folder_of;
use crate::sources::import::{Batch, ById, Intake, admit, or_default};
use crate::support::Cancelled;

/// For each folder of messages, the position of its conversation among the docs; `None` if two
/// conversations lay claim to it.
pub type Folders = ById<Option<usize>>;

#[derive(Deserialize)]
struct Message {
    /// Its id in the channel. As a number it would lose digits.
    ts: Name,
    thread_ts: Option<Name>,
    subtype: Option<Name>,
    user: Option<Name>,
    text: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    attachments: Vec<Attachment>,
    #[serde(default, deserialize_with = "or_default")]
    files: Vec<Upload>,
    file: Option<Upload>,
}

#[derive(Deserialize)]
struct Attachment {
    title: Option<String>,
    text: Option<String>,
    fallback: Option<String>,
}

#[derive(Deserialize)]
struct Upload {
    name: Option<String>,
    url_private: Option<String>,
}

const NOTICES: [&str; 6] =
    ["channel_join", "channel_leave", "group_join", "group_leave", "bot_add", "bot_remove"];

pub fn read(intake: &mut Intake, folders: Folders, batch: &mut Batch) -> Result<(), Cancelled> {
    for (folder, list) in intake.gather::<Message>(MESSAGES, |file| name(folder_of(file)))? {
        let channel = folders
            .get(&folder)
            .copied()
            .flatten()
            .unwrap_or_else(|| add_unlisted(&folder, &list.origin, batch));
        list.report_if_cut(batch, &format!("every message of {folder}"));
        let mut threads = BTreeMap::<_, BTreeMap<_, _>>::new();
        for entry @ (message, _) in &list.entries {
            if !NOTICES.contains(&message.subtype.as_deref().unwrap_or_default()) {
                threads
                    .entry(message.thread_ts.as_ref().unwrap_or(&message.ts))
                    .or_default()
                    .insert(&message.ts, entry);
            }
        }
        for (start, messages) in threads {
            let messages: Vec<_> = messages.into_values().collect();
            batch.docs.push(thread(&batch.docs[channel], start, &messages, batch));
        }
        intake.progress.check()?;
    }
    Ok(())
}

/// File links in an export carry a token that opens them for anybody.
pub fn without_tokens(text: &str) -> Cow<'_, str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\?|&amp;|&)\w+=xox[\w.%-]*").expect("a valid pattern"));
    TOKEN.replace_all(text, "")
}

fn add_unlisted(folder: &Name, origin: &Origin, batch: &mut Batch) -> usize {
    let mut doc = Doc { origin: origin.clone(), ..Doc::new(format_smolstr!("{folder}/")) };
    doc.content.title = folder.rsplit('/').next().map(|name| format_smolstr!("#{name}"));
    let request =
        format!("the list that names {folder}: channels.json, groups.json, mpims.json or dms.json");
    admit(&mut doc, vec![batch.missing("no list of conversations names its folder", request)]);
    batch.docs.push(doc);
    batch.docs.len() - 1
}

/// Its title holds none of its words, since the inspector shows titles freely.
fn thread(channel: &Doc, start: &str, messages: &[&(Message, Origin)], batch: &Batch) -> Doc {
    let time = |ts: &str| Timestamp::from_second(ts.split('.').next()?.parse().ok()?).ok();
    let mut links = Vec::new();
    let texts: Vec<_> =
        messages.iter().map(|(message, _)| plain(&message.words(), batch, &mut links)).collect();
    let started =
        time(start).map_or(start.into(), |time| time.strftime("%Y-%m-%d %H:%M").to_string());
    let (first, origin) = messages[0];
    Doc {
        content: Content {
            title: Some(format_smolstr!("{}, {started}", channel.label())),
            text: texts.join("\n\n").into(),
            links,
            owner: first.user.clone(),
            url: channel
                .content
                .url
                .as_ref()
                .map(|url| format_smolstr!("{url}/p{}", start.replace('.', ""))),
            updated: messages.last().and_then(|(last, _)| time(&last.ts)),
            ..Content::default()
        },
        parent: Some(channel.id.clone()),
        origin: origin.clone(),
        ..Doc::new(format_smolstr!("{}/{start}", channel.id.trim_end_matches('/')))
    }
}

impl Message {
    fn words(&self) -> String {
        let attached = self
            .attachments
            .iter()
            .flat_map(|part| [part.title.as_ref(), part.text.as_ref().or(part.fallback.as_ref())]);
        let uploaded = self
            .files
            .iter()
            .chain(&self.file)
            .flat_map(|file| [file.name.as_ref(), file.url_private.as_ref()]);
        let parts = std::iter::once(self.text.as_ref()).chain(attached).chain(uploaded).flatten();
        let parts: Vec<_> = parts.map(String::as_str).filter(|part| !part.is_empty()).collect();
        without_tokens(&parts.join("\n")).into()
    }
}

/// A channel is named only as the message names it: looking it up could reveal a private one.
fn plain(text: &str, batch: &Batch, links: &mut Vec<Name>) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<([@#!]?)([^<>|]+)(?:\|([^<>]*))?>").expect("a valid pattern")
    });
    let plain = MARKUP.replace_all(text, |found: &Captures| {
        let (target, label) =
            (&found[2], found.get(3).map(|label| label.as_str()).filter(|label| !label.is_empty()));
        match &found[1] {
            "@" => format!("@{}", batch.name_of(target).or(label).unwrap_or(target)),
            "#" => {
                links.push(target.into());
                format!("#{}", label.unwrap_or("channel"))
            }
            "!" => label.map_or_else(|| format!("@{target}"), Into::into),
            _ => label.map_or_else(|| target.into(), |label| format!("{label} ({target})")),
        }
    });
    plain.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
