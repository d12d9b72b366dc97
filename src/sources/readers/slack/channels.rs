//! Channels and direct messages. Which list names one decides whether it is private.

use std::collections::BTreeSet;

use serde::Deserialize;
use smol_str::format_smolstr;

use super::kinds::{CHANNELS, MEMBERS, list_name};
use super::messages::{Folders, without_tokens};
use super::users::Workspaces;
use crate::model::{Doc, Grant, Mention, Name, Origin, Principal, Rule, UserKind};
use crate::sources::import::file_names::{folder_of, stem};
use crate::sources::import::{
    Batch, ById, Id, Intake, List, admit, allow, grant, or_default, perhaps,
};
use crate::sources::steps::{GENERAL_CHANNEL, PUBLIC_CHANNEL};
use crate::support::Cancelled;
use crate::support::text::some_of;

#[derive(Deserialize)]
struct Channel {
    id: Id,
    name: Option<Name>,
    #[serde(default, deserialize_with = "or_default")]
    members: Vec<Name>,
    /// The Web API states it, and an export does not.
    is_private: Option<bool>,
    num_members: Option<u64>,
    /// The older name for a private channel.
    #[serde(default)]
    is_group: bool,
    #[serde(default)]
    is_im: bool,
    #[serde(default)]
    is_mpim: bool,
    #[serde(default)]
    is_archived: bool,
    #[serde(default)]
    is_general: bool,
    #[serde(default, deserialize_with = "or_default")]
    shared_team_ids: Vec<Name>,
    topic: Option<Remark>,
    purpose: Option<Remark>,
}

#[derive(Deserialize)]
struct Remark {
    value: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Privacy {
    Public,
    Private,
    Direct,
    Unknown,
}

pub fn read(
    intake: &mut Intake,
    workspaces: &Workspaces,
    batch: &mut Batch,
) -> Result<Folders, Cancelled> {
    let mut lists: Vec<_> = intake.gather::<Channel>(CHANNELS, list_name)?.into_iter().collect();
    let mut fetched = intake.lists::<Id>(MEMBERS)?;
    // If two lists name a conversation, the private one is believed.
    lists.sort_by_key(|(file, _)| stem(file) == "channels");
    let (mut folders, mut positions) = (Folders::default(), ById::default());
    batch.assume("Private conversations that the export leaves out, and canvases and lists, are not reviewed.");
    for (file, mut list) in lists {
        list.refuse_rival_records(
            intake,
            |channel| &channel.id.0,
            |channel| (channel.is_private, BTreeSet::from_iter(channel.members.clone())),
        );
        list.report_if_cut(batch, &file);
        let root = folder_of(&file);
        for (channel, origin) in &list.entries {
            let at = *positions.entry(channel.id.0.clone()).or_insert_with(|| {
                let doc = channel.doc(
                    &file,
                    fetched.swap_remove(&channel.id.0),
                    origin,
                    workspaces,
                    batch,
                );
                batch.docs.push(doc);
                batch.docs.len() - 1
            });
            for name in channel.name.iter().chain([&channel.id.0]) {
                let folder = crate::model::name(format!("{root}/{name}").trim_start_matches('/'));
                let owner = folders.entry(folder).or_insert(Some(at));
                *owner = owner.filter(|&owner| owner == at);
            }
        }
        list.flawed.into_iter().for_each(|(id, problem)| batch.flawed_doc(id, problem));
    }
    for (id, list) in fetched {
        let message = format!(
            "no exported conversation has the id {id:?}; list it, or save its members as members/<id>.json"
        );
        intake.warn_of_gap("stray", list.origin.warning(message));
    }
    Ok(folders)
}

impl Channel {
    /// The sure members, and whether they are all. Where two lists differ, only both together count.
    fn members(&self, fetched: Option<&List<Id>>) -> (Vec<Name>, bool) {
        let Some(list) = fetched else { return (self.members.clone(), !self.members.is_empty()) };
        let mut listed: BTreeSet<_> = list.entries.iter().map(|(id, _)| &id.0).collect();
        let own = BTreeSet::from_iter(&self.members);
        let are_rivals = !own.is_empty() && own != listed;
        listed.retain(|id| own.is_empty() || own.contains(id));
        let is_whole = list.is_trusted() || (list.is_whole() && self.is_private == Some(false));
        (listed.into_iter().cloned().collect(), is_whole && !are_rivals)
    }

    fn doc(
        &self,
        file: &str,
        fetched: Option<List<Id>>,
        origin: &Origin,
        workspaces: &Workspaces,
        batch: &mut Batch,
    ) -> Doc {
        let (id, privacy) = (&self.id.0, self.privacy(stem(file)));
        let (members, is_whole) = self.members(fetched.as_ref());
        let title = match (&self.name, privacy) {
            (_, Privacy::Direct) | (None, _) => {
                let names = members.iter().map(|id| batch.name_of(id).unwrap_or(id));
                format_smolstr!("Direct messages: {}", some_of(&names.collect::<Vec<_>>(), 4))
            }
            (Some(name), _) => format_smolstr!("#{name}"),
        };
        let mut ways_in = Vec::new();
        // A reply of conversations.list names no members, and guests read only what they have joined.
        let may_hide_guests = !is_whole
            && (fetched.is_some() || self.num_members.is_some_and(|members| members > 0))
            && batch
                .accounts
                .values()
                .any(|it| matches!(it.kind, UserKind::Guest | UserKind::External));
        if privacy != Privacy::Public || !members.is_empty() || may_hide_guests {
            let (passing, lasting): (Vec<_>, Vec<_>) =
                members.iter().partition(|&id| workspaces.ends.contains_key(id));
            let group = batch.group(id, origin);
            let member =
                |id: &Name| Mention { who: Principal::User(id.clone()), origin: origin.clone() };
            group.name = Some(if privacy == Privacy::Direct {
                "the participants".into()
            } else {
                format_smolstr!("members of {title}")
            });
            group.members = lasting.into_iter().map(member).collect();
            group.complete = is_whole;
            let note = match privacy {
                Privacy::Private => "private channel",
                Privacy::Direct => "direct message",
                Privacy::Public | Privacy::Unknown => "joined the channel",
            };
            ways_in.push(allow(Principal::Group(id.clone()), note, origin));
            ways_in.extend(passing.into_iter().map(|guest| {
                let joined = grant(Principal::User(guest.clone()), "guest for a time", origin);
                Rule::Grant(Grant { expires: Some(workspaces.ends[guest]), ..joined })
            }));
        }
        let note = if self.is_general { GENERAL_CHANNEL } else { PUBLIC_CHANNEL };
        let mut public =
            || workspaces.public(folder_of(file), &self.shared_team_ids, note, origin, batch);
        match privacy {
            Privacy::Public => ways_in.extend(public()),
            Privacy::Unknown => ways_in.push(perhaps(
                Rule::Any(public()),
                "its list is not named channels.json or groups.json",
            )),
            Privacy::Private | Privacy::Direct => batch.assume(
                "Admins and owners do not read private conversations that they are not in.",
            ),
        }
        let mut doc = Doc { origin: origin.clone(), ..Doc::new(id.clone()) };
        let remarks = [&self.topic, &self.purpose]
            .into_iter()
            .flatten()
            .filter_map(|remark| remark.value.as_deref());
        doc.content.text = without_tokens(remarks.collect::<Vec<_>>().join("\n").trim()).into();
        doc.content.title = Some(title);
        doc.content.url = Some(format_smolstr!("https://app.slack.com/archives/{id}"));
        doc.content.tags.extend(self.is_archived.then(|| "archived".into()));
        // Whoever reads a conversation may join it and post, until it is archived.
        let writers = if self.is_archived { Vec::new() } else { ways_in.clone() };
        batch.let_write(&mut doc, Rule::Any(writers));
        admit(&mut doc, ways_in);
        doc
    }

    fn privacy(&self, list: &str) -> Privacy {
        match list {
            _ if self.is_im || self.is_mpim => Privacy::Direct,
            "dms" | "mpims" => Privacy::Direct,
            _ if self.is_private == Some(true) || self.is_group => Privacy::Private,
            "groups" => Privacy::Private,
            "channels" => Privacy::Public,
            _ if self.is_private == Some(false) => Privacy::Public,
            _ => Privacy::Unknown,
        }
    }
}
