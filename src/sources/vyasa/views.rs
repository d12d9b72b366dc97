//! What the index leaves out and the window shows: `@views` and the palette.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::lines::Line;
use crate::model::facts::{FactLog, Lens, Palette, split_list};
use crate::model::{Name, Origin, Problem, name};

#[derive(Default)]
pub struct Views {
    /// A source's alias to its files of edges.
    sources: BTreeMap<Name, Vec<Name>>,
    /// Until the end, a lens's `edge_files` are as written: aliases or files.
    lenses: Vec<(Lens, Origin)>,
    /// Anything deeper belongs to a view's slides.
    key_indent: Option<usize>,
}

impl Views {
    pub fn source(&mut self, alias: Option<&str>, key: &str, value: &str) {
        if key == "edges" {
            let files = self.sources.entry(name(alias.unwrap_or("base"))).or_default();
            files.extend(file_names(value).map(Name::from));
        }
    }

    pub fn line(&mut self, line: &Line) {
        if let Some(id) = line.text.strip_suffix(':').filter(|_| line.indent == 0) {
            self.key_indent = None;
            return self
                .lenses
                .push((Lens { id: name(id), ..Lens::default() }, line.origin.clone()));
        }
        let is_own = line.indent <= *self.key_indent.get_or_insert(line.indent);
        let (Some((lens, _)), Some((keys, value)), true) =
            (self.lenses.last_mut(), line.text.split_once('='), is_own)
        else {
            return;
        };
        let value = value.trim().trim_matches('"');
        for key in split_list(keys) {
            match key.as_str() {
                "source" => lens.edge_files = file_names(value).map(Name::from).collect(),
                "context" => lens.context = Some(name(value)),
                "group_by" => lens.group_by = split_list(value).collect(),
                "color_by" => lens.color_by = split_list(value).next(),
                "caption" => lens.caption = Some(value.into()).filter(|_| value != "|"),
                "filter" | "where" => {
                    let halves = value.split_once([':', '=']);
                    lens.filter = halves.map(|(attr, value)| (name(attr), name(value)));
                }
                _ => {}
            }
        }
    }

    pub fn into_lenses(self, problems: &mut Vec<Problem>) -> Vec<Lens> {
        let resolve = |(mut lens, origin): (Lens, Origin)| {
            for source in std::mem::take(&mut lens.edge_files) {
                match self.sources.get(&source) {
                    // The base is the whole graph, so nodes without edges stay in it.
                    _ if source == "base" && self.sources.len() <= 1 => {}
                    Some(files) => lens.edge_files.extend(files.iter().cloned()),
                    None if source.ends_with(".edges") => lens.edge_files.push(source),
                    None => problems.push(origin.warning(format!(
                        "view {:?} names the source {source:?}, which has no edges; add it to @sources",
                        lens.id
                    ))),
                }
            }
            lens
        };
        self.lenses.into_iter().map(resolve).collect()
    }
}

/// Edge colours are kept under the attribute `relation`. A colour that is not `#rrggbb` is left out.
pub fn palette(text: &str) -> serde_json::Result<Palette> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Written {
        node_color_palettes: BTreeMap<Name, BTreeMap<Name, serde_json::Value>>,
        edge_color_palettes: BTreeMap<Name, BTreeMap<Name, serde_json::Value>>,
    }
    let written: Written = serde_json::from_str(text)?;
    let colour = |(value, colour): (Name, serde_json::Value)| {
        let digits = colour.as_str()?.strip_prefix('#').filter(|digits| digits.len() == 6)?;
        let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some((value, [red, green, blue]))
    };
    let all = written.node_color_palettes.into_iter().chain(written.edge_color_palettes);
    Ok(all
        .map(|(attr, colours)| (attr, colours.into_iter().filter_map(colour).collect()))
        .collect())
}

/// The names in `a+b`.
pub fn file_names(names: &str) -> impl Iterator<Item = &str> {
    let names = names.split('+').map(|name| name.trim().trim_matches('"').trim_start_matches("./"));
    names.filter(|name| !name.is_empty())
}

/// The lenses that every pack has.
pub fn usual(pack: &FactLog) -> Vec<Lens> {
    let status = pack.lifecycle();
    let state = Lens::board("State", "Where everything stands", &status);
    let open = Lens::board("Open Items", "What is left, by owner", "owner");
    Lens::usual("kind", [state, Lens { filter: Some((status, "open".into())), ..open }])
}
