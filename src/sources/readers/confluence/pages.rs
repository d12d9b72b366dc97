//! Pages, and the chain of restrictions above each.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;
use smol_str::format_smolstr;

use super::kinds::{ANCESTORS, CONTENT, RESTRICTIONS};
use super::people::People;
use super::restrictions::{self, Level, Replies, Restriction};
use super::spaces::{Space, Spaces, editors_id};
use crate::model::{Doc, Flaw, Inherit, Name, Origin, Rule};
use crate::sources::import::{Batch, ById, Id, Intake, Time, cycles, or_default, perhaps, stated};
use crate::sources::readers::documents::html_text;
use crate::support::Cancelled;
use crate::support::text::markup;

/// A list of ancestors is cut at the top to this many, and does not say so.
const ANCESTORS_PER_REPLY: usize = 25;

/// From either version of the API.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    id: Id,
    r#type: Option<Name>,
    status: Option<Name>,
    title: Option<Name>,
    space: Option<Space>,
    space_id: Option<Id>,
    /// Root first.
    ancestors: Option<Vec<Ancestor>>,
    #[serde(default, deserialize_with = "stated")]
    parent_id: Option<Option<Id>>,
    /// The page that holds an attachment or a comment.
    container: Option<Ancestor>,
    restrictions: Option<Restriction>,
    #[serde(default)]
    body: Value,
    #[serde(default, deserialize_with = "or_default")]
    version: Version,
    #[serde(default)]
    metadata: Value,
    #[serde(default, rename = "_links")]
    links: Value,
}

#[derive(Deserialize)]
struct Ancestor {
    id: Id,
    r#type: Option<Name>,
    title: Option<Name>,
}

#[derive(Default, Deserialize)]
struct Version {
    number: Option<Id>,
    #[serde(alias = "createdAt")]
    when: Option<Time>,
}

/// A page, or an ancestor that may be known only by its id.
#[derive(Default)]
struct Node {
    kind: Option<Name>,
    /// `None` if it is not known; `Some(None)` at the top of the space.
    parent: Option<Option<Name>>,
    /// Replies disagree about its parent, so neither is believed.
    has_moved: bool,
    space: Option<Name>,
    restrictions: Vec<Replies>,
    is_exported: bool,
    is_unpublished: bool,
    /// What its own restriction demands, if anything.
    demands: Option<Rule>,
    doc: Doc,
}

#[derive(Default)]
struct Site {
    nodes: ById<Node>,
    /// What each node and its ancestors together demand of the pages below.
    chains: FxHashMap<usize, Option<Rule>>,
}

pub fn read(intake: &mut Intake, people: &People, batch: &mut Batch) -> Result<(), Cancelled> {
    let (mut site, mut spaces) = (Site::default(), Spaces::read(intake)?);
    if let Some(list) = intake.list::<Content>(CONTENT)? {
        list.report_if_cut(batch, "GET /wiki/rest/api/content/search, following _links.next");
        batch.assume("No page has a public link; these replies would not show one.");
        batch.assume("The pages were listed with an admin key and with archived ones; without that, some are absent without a trace.");
        let base = list.head["_links"]["base"].as_str();
        list.entries
            .into_iter()
            .for_each(|(content, origin)| site.add(content, &origin, base, &mut spaces));
        list.flawed.into_iter().for_each(|(id, problem)| site.mark_flawed(&id, Some(problem)));
    }
    for (id, list) in
        intake.lists::<Ancestor>(ANCESTORS)?.into_iter().filter(|(_, list)| list.is_whole())
    {
        let is_from_top = list.entries.len() < ANCESTORS_PER_REPLY;
        let ancestors = list.entries.into_iter().map(|(ancestor, _)| ancestor);
        site.place(&id, is_from_top.then_some(None), ancestors, &list.origin);
    }
    for (id, list) in intake.lists::<Restriction>(RESTRICTIONS)? {
        match site.nodes.get_mut(&id) {
            Some(node) if list.is_whole() => node.restrictions.push(list.entries),
            Some(node) => node.restrictions.clear(),
            None => intake.warn_of_gap("stray", list.origin.warning(format!(
                "no exported page or ancestor has the id {id:?}; list that page, or save a restriction as restrictions/<id>.json"
            ))),
        }
    }
    intake.progress.begin("Working out Confluence restrictions", site.nodes.len())?;
    site.nodes.values_mut().for_each(|node| node.work_out_demands(people, batch));
    site.link_by_title();
    let mut rules = Vec::new();
    for at in 0..site.nodes.len() {
        rules.push(site.rule(at, batch));
        intake.progress.advance(1)?;
    }
    let looped =
        cycles::members((0..site.nodes.len()).filter_map(|at| Some((at, site.parent(at)?))));
    for (at, (node, rule)) in site.nodes.into_values().zip(rules).enumerate() {
        let mut doc = node.doc;
        if let Some(space) =
            node.space.as_ref().filter(|_| node.kind.as_deref().is_none_or(|it| it == "page"))
        {
            let own = restrictions::on_editing(&node.restrictions, people, batch);
            let needed = [Rule::Ref(editors_id(space)), rule.clone()].into_iter().chain(own);
            batch.let_write(&mut doc, Rule::All(needed.collect()));
        }
        doc.parent = node.parent.flatten().filter(|_| !looped.contains(&at)).or(node.space);
        doc.container = !node.is_exported || node.kind.as_deref() == Some("folder");
        (doc.access.rule, doc.access.inherit) = (Some(Box::new(rule)), Inherit::Replace);
        batch.docs.push(doc);
    }
    spaces.finish(intake, people, batch);
    Ok(())
}

impl Site {
    fn node(&mut self, id: &Name, origin: &Origin) -> &mut Node {
        let new = || Node {
            doc: Doc { origin: origin.clone(), ..Doc::new(id.clone()) },
            ..Node::default()
        };
        self.nodes.entry(id.clone()).or_insert_with(new)
    }

    fn add(&mut self, content: Content, origin: &Origin, base: Option<&str>, spaces: &mut Spaces) {
        let id = &content.id.0;
        let follows_page = matches!(content.r#type.as_deref(), Some("attachment" | "comment"));
        let parent = match content.container.filter(|_| follows_page) {
            Some(page) => Some(Some(page.id.0)),
            None if follows_page => None,
            None => content.parent_id.map(|parent| parent.map(|id| id.0)),
        };
        if let Some(Some(parent)) = &parent {
            self.node(parent, origin);
        }
        if let Some(ancestors) = content.ancestors.filter(|_| !follows_page) {
            self.place(id, Some(None), ancestors, origin);
        }
        let node = self.node(id, origin);
        node.is_exported = true;
        node.is_unpublished =
            !matches!(content.status.as_deref(), None | Some("current" | "archived"));
        node.kind = content.r#type.or(node.kind.take());
        let is_blog_post = node.kind.as_deref() == Some("blogpost");
        node.hear_of_parent(parent.or(is_blog_post.then_some(None)));
        let space = content.space.or(content.space_id.map(Space::with_id));
        node.space = space.and_then(|space| spaces.add(space, origin)).or(node.space.take());
        node.restrictions
            .extend(content.restrictions.map(|restriction| vec![(restriction, origin.clone())]));
        node.doc.origin = origin.clone();
        let page = &mut node.doc.content;
        page.title = content.title.or(page.title.take());
        let labels = content.metadata["labels"]["results"].as_array().into_iter().flatten();
        page.labels.extend(labels.filter_map(|label| label["name"].as_str()).map(Name::from));
        page.labels.dedup();
        page.version = content.version.number.map(|number| number.0);
        page.updated = content.version.when.map(|time| time.0);
        let base = content.links["base"].as_str().or(base);
        page.url = base
            .zip(content.links["webui"].as_str())
            .map(|(base, path)| format_smolstr!("{base}{path}"));
        if let Some(body) =
            ["storage", "view"].iter().find_map(|form| content.body[form]["value"].as_str())
        {
            (page.text, page.links) = (text_of(body).into(), linked_titles(body));
        }
    }

    /// Records the parent of a page and of each of its ancestors, given that of the first.
    fn place(
        &mut self,
        id: &Name,
        mut parent: Option<Option<Name>>,
        ancestors: impl IntoIterator<Item = Ancestor>,
        origin: &Origin,
    ) {
        for ancestor in ancestors {
            let node = self.node(&ancestor.id.0, origin);
            node.hear_of_parent(parent.replace(Some(ancestor.id.0)));
            node.kind = node.kind.take().or(ancestor.r#type);
            node.doc.content.title = node.doc.content.title.take().or(ancestor.title);
        }
        self.node(id, origin).hear_of_parent(parent);
    }

    fn mark_flawed(&mut self, id: &Name, flaw: Flaw) {
        let node =
            self.node(id, &flaw.as_ref().map(|problem| problem.origin.clone()).unwrap_or_default());
        (node.is_exported, node.doc.flaw) = (true, flaw);
        node.restrictions.clear();
    }

    /// A body names other pages by title, which is unique in a space.
    fn link_by_title(&mut self) {
        let titled = self.nodes.values().filter_map(|node| {
            Some(((node.space.clone(), node.doc.content.title.clone()?), node.doc.id.clone()))
        });
        let ids: FxHashMap<_, _> = titled.collect();
        for node in self.nodes.values_mut() {
            let titles = std::mem::take(&mut node.doc.content.links).into_iter();
            node.doc.content.links =
                titles.filter_map(|title| ids.get(&(node.space.clone(), title)).cloned()).collect();
        }
    }

    fn parent(&self, at: usize) -> Option<usize> {
        self.nodes.get_index_of(self.nodes[at].parent.as_ref()?.as_ref()?)
    }

    fn rule(&mut self, at: usize, batch: &mut Batch) -> Rule {
        let above = self.above(at, batch);
        let node = &self.nodes[at];
        let space = match &node.space {
            Some(space) => Rule::Ref(space.clone()),
            None if node.is_exported => batch
                .missing("the page's space was not exported", "the pages again, with expand=space"),
            // It is known only as an ancestor, and has no cells of its own.
            None => Rule::Any(Vec::new()),
        };
        let own = node.demands.clone().map(|demands| demands.noted("restricted on this page"));
        let rule = Rule::All([Some(space), above, own].into_iter().flatten().collect());
        if node.is_unpublished { perhaps(rule, "it is a draft or in the trash") } else { rule }
    }

    /// What the ancestors of a node demand. A tree may be deep, so it is climbed with a stack.
    fn above(&mut self, start: usize, batch: &mut Batch) -> Option<Rule> {
        let (mut climb, mut top) = (Vec::new(), start);
        let mut chain = loop {
            let Some(parent) = self.parent(top) else {
                let top = &self.nodes[top];
                let (why, about) = if top.has_moved {
                    ("replies disagree about the page's ancestors", top)
                } else {
                    ("the page's ancestors are not all known", &self.nodes[start])
                };
                let request = || {
                    format!(
                        "GET /wiki/api/v2/pages/{0}/ancestors, saved as ancestors/{0}.json",
                        about.doc.id
                    )
                };
                break top.parent.is_none().then(|| batch.missing(why, request()));
            };
            if let Some(known) = self.chains.get(&parent) {
                break known.clone();
            }
            // Only a cycle leads back to this entry before it is replaced.
            self.chains.insert(parent, Some(Rule::Unknown("its ancestors form a cycle".into())));
            climb.push(parent);
            top = parent;
        };
        for at in climb.into_iter().rev() {
            let node = &self.nodes[at];
            if let Some(demands) = node.demands.clone() {
                let note = format!(
                    "restricted on parent {} {}",
                    node.kind.as_deref().unwrap_or("page"),
                    node.doc.label()
                );
                let both = Rule::All(chain.into_iter().chain([demands.noted(note)]).collect());
                chain = Some(batch.share(
                    format_smolstr!("below/{}", node.doc.id),
                    both,
                    &node.doc.origin,
                ));
            }
            self.chains.insert(at, chain.clone());
        }
        chain
    }
}

impl Node {
    fn hear_of_parent(&mut self, parent: Option<Option<Name>>) {
        self.has_moved |= parent.is_some() && self.parent.is_some() && parent != self.parent;
        self.parent = self.parent.take().or(parent).filter(|_| !self.has_moved);
    }

    fn work_out_demands(&mut self, people: &People, batch: &mut Batch) {
        if matches!(self.kind.as_deref(), Some("attachment" | "comment")) {
            return batch.assume("Attachments and comments have the readers of their page.");
        }
        let missing = |batch: &mut Batch| {
            let request = format!(
                "GET /wiki/rest/api/content/{0}/restriction/byOperation, saved as restrictions/{0}.json",
                self.doc.id
            );
            batch.missing("a restriction on it or above it is missing from the export", request)
        };
        self.demands = match restrictions::level(&self.doc.id, &self.restrictions, people, batch) {
            Level::Open => None,
            Level::Unknown => Some(missing(batch)),
            Level::Only(mut allowed, is_whole) => {
                allowed.extend((!is_whole).then(|| missing(batch)));
                Some(Rule::Any(allowed))
            }
        };
    }
}

/// HTML has no CDATA, in which the storage format keeps code, and no use for a macro's settings.
fn text_of(storage: &str) -> String {
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)<!\[CDATA\[(.*?)\]\]>|<ac:parameter[^>]*[^/]>.*?</ac:parameter>|</?(?:ac|ri):[^>]*>").expect("a valid pattern")
    });
    let plain = |found: &Captures| found.get(1).map_or(" ".into(), |code| markup(code.as_str()));
    html_text(&SPECIAL.replace_all(storage, plain)).unwrap_or_default()
}

fn linked_titles(storage: &str) -> Vec<Name> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"<ri:page ri:content-title="([^"]*)""#).expect("a valid pattern")
    });
    let title = |found: Captures| {
        quick_xml::escape::unescape(&found[1]).ok().map(|title| Name::from(&*title))
    };
    LINK.captures_iter(storage).filter_map(title).collect()
}
