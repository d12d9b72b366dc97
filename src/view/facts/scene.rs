//! A drawing of the graph: places, groups and a legend, with nothing yet of pixels.

use std::collections::BTreeMap;

use super::graph::on_page;
use super::layout::{self, Block, Point};
use super::sketch::{MOST_DRAWN, Sketch};
use crate::model::Name;
use crate::model::facts::Colours;

/// How many colours a theme has for categories, and how many shapes.
pub const COLOURS: usize = 7;
pub const SHAPES: usize = 5;
/// Each colour in each shape, solid and hollow.
const SLOTS: usize = COLOURS * SHAPES * 2;
/// More nodes without links than this are bundled, and fewer are listed.
const MOST_LISTED: usize = 40;

/// Which part of a sketch is drawn.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Framing {
    /// A node and the number of hops around it. It is ignored if there is no such node.
    pub focus: Option<(Name, usize)>,
    /// The bundles that were opened, outermost first.
    pub opened: Vec<Name>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Scene {
    pub marks: Vec<Glyph>,
    /// One for each ordered pair of marks, with its relations.
    pub arrows: Vec<(usize, usize, Name)>,
    /// Each group's name and corners.
    pub frames: Vec<(Name, [Point; 2])>,
    /// Commonest first.
    pub legend: Vec<Swatch>,
    pub edge_colours: Colours,
    pub size: Point,
    /// Each group is a list, with a [`super::LINE`] for each mark.
    pub is_board: bool,
    /// Every mark is a bundle of nodes.
    pub is_bundled: bool,
    /// What the groups or bundles go by, where no lens chose that.
    pub grouped_by: Option<&'static str>,
    /// The bundle of each node, unless there are too many nodes to draw one by one.
    pub bundle_of: BTreeMap<Name, Name>,
    /// What the scope came to: the label of the focus and the names of the opened bundles.
    pub trail: Vec<Name>,
}

#[derive(Debug, PartialEq)]
pub struct Glyph {
    pub id: Name,
    pub label: Name,
    pub at: Point,
    /// A position in the legend.
    pub swatch: Option<usize>,
    pub degree: usize,
    pub stands_for: usize,
}

#[derive(Debug, PartialEq)]
pub struct Swatch {
    pub value: Name,
    /// Gives its colour and its shape. It follows from the value alone, so every viewer has the same.
    pub slot: usize,
    /// The pack's own colour for it.
    pub colour: Option<[u8; 3]>,
}

impl Sketch {
    pub fn into_scene(mut self, scope: &Framing) -> Scene {
        let mut trail = Vec::new();
        if let Some((id, hops)) = &scope.focus
            && let Some(centre) = self.find(id).filter(|&at| self.dots[at].is_present)
        {
            trail.push(self.dots[centre].label.clone());
            self = self.around(centre, *hops);
            self.style.is_board = false;
        }
        let mut opened = scope.opened.iter();
        loop {
            let kinship = (self.dots.len() <= MOST_DRAWN).then(|| self.kinship()).flatten();
            let grouped_by = kinship.as_ref().and_then(|kinship| kinship.by);
            let (bundle_of, names) = match kinship {
                Some(kinship) if self.dots.len() > MOST_LISTED && grouped_by.is_some() => {
                    kinship.bundles()
                }
                Some(kinship) => {
                    self.dots
                        .iter_mut()
                        .zip(kinship.groups)
                        .for_each(|(dot, group)| dot.group = Some(group));
                    self.style.is_board = true;
                    return Scene { trail, grouped_by, ..self.placed() };
                }
                None if self.dots.len() > MOST_DRAWN => self.bundles(),
                None => return Scene { trail, ..self.placed() },
            };
            let Some(chosen) =
                opened.next().and_then(|name| names.iter().position(|own| own == name))
            else {
                let members = self.dots.iter().zip(&bundle_of).filter(|_| grouped_by.is_some());
                let members =
                    members.map(|(dot, &at)| (dot.id.clone(), names[at].clone())).collect();
                let bundles = self.bundled(&bundle_of, names).placed();
                return Scene {
                    is_bundled: true,
                    trail,
                    grouped_by,
                    bundle_of: members,
                    ..bundles
                };
            };
            trail.push(names[chosen].clone());
            self = self.keeping(&bundle_of.iter().map(|&own| own == chosen).collect::<Vec<_>>());
        }
    }

    fn placed(self) -> Scene {
        let (block, frames) = self.arranged();
        let is_board = self.style.is_board && !frames.is_empty();
        let legend = self.legend();
        let mut marks = Vec::new();
        let mut places = vec![None; self.dots.len()];
        for (at, dot) in self.dots.iter().enumerate().filter(|(_, dot)| dot.is_present) {
            places[at] = Some(marks.len());
            marks.push(Glyph {
                id: dot.id.clone(),
                label: dot.label.clone(),
                at: block.points[at],
                swatch: legend.iter().position(|swatch| Some(&swatch.value) == dot.shade.as_ref()),
                degree: 0,
                stands_for: dot.stands_for,
            });
        }
        let mut arrows = Vec::new();
        for run in self.edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let Some((from, to)) = places[run[0].0].zip(places[run[0].1]) else { continue };
            let relations: Vec<&str> = run.iter().map(|(.., relation)| relation.as_str()).collect();
            arrows.push((from, to, relations.join(", ").into()));
            marks[from].degree += 1;
            marks[to].degree += 1;
        }
        let (edge_colours, size) = (self.style.edge_colours, block.size);
        Scene { marks, arrows, frames, legend, edge_colours, size, is_board, ..Scene::default() }
    }

    /// Where the dots go, in points, and a frame for each group.
    fn arranged(&self) -> (Block, Vec<(Name, [Point; 2])>) {
        let ids: Vec<&str> = self.dots.iter().map(|dot| dot.id.as_str()).collect();
        let in_points = |Block { points, size }| Block {
            points: points.into_iter().map(on_page).collect(),
            size: on_page(size),
        };
        if self.dots.iter().all(|dot| dot.group.is_none()) {
            return (in_points(layout::arrange(&ids, &self.ties)), Vec::new());
        }
        let mut groups = BTreeMap::<&Option<Name>, Vec<usize>>::new();
        for (at, dot) in self.dots.iter().enumerate() {
            groups.entry(&dot.group).or_default().push(at);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
        let (names, mut groups): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
        let (block, corners) = if self.style.is_board {
            for members in &mut groups {
                members.sort_by_key(|&at| (&self.dots[at].shade, &self.dots[at].label));
            }
            layout::board::arrange(&groups)
        } else {
            let (block, corners) = layout::arrange_in_groups(&ids, &self.ties, &groups);
            (in_points(block), corners.into_iter().map(|corners| corners.map(on_page)).collect())
        };
        let names = names.into_iter().map(|name| name.clone().unwrap_or_else(|| "(none)".into()));
        (block, names.zip(corners).collect())
    }

    fn legend(&self) -> Vec<Swatch> {
        let mut counts = BTreeMap::<&Name, usize>::new();
        for shade in self.dots.iter().filter_map(|dot| dot.shade.as_ref()) {
            *counts.entry(shade).or_default() += 1;
        }
        let mut values: Vec<&Name> = counts.keys().copied().collect();
        values.sort_by_key(|value| std::cmp::Reverse(counts[value]));
        let swatch = |value: &Name| {
            let fixed = self.style.slots.iter().position(|shade| shade == value);
            // A value with a colour of its own takes only a shape from its slot.
            let own = self.style.node_colours.keys().position(|own| own == value);
            let slot = own.or(fixed).unwrap_or_else(|| slot_of(value)) % SLOTS;
            Swatch {
                value: value.clone(),
                slot,
                colour: self.style.node_colours.get(value).copied(),
            }
        };
        let swatches = values.into_iter().map(swatch);
        let is_present = |swatch: &Swatch| {
            self.dots.iter().any(|dot| dot.is_present && dot.shade.as_ref() == Some(&swatch.value))
        };
        swatches.filter(is_present).collect()
    }
}

/// Making room for another value would let what else a viewer sees change a colour.
fn slot_of(value: &str) -> usize {
    value.bytes().fold(0, |hash, byte| (hash * 561 + usize::from(byte)) % 65_521)
}

impl Scene {
    pub fn find(&self, id: &str) -> Option<usize> {
        self.marks.iter().position(|mark| mark.id == id)
    }
}
