//! Where nodes go.
//!
//! The result depends on the ids and the edges alone, to the last bit: one thread, fixed numbers of
//! steps, and no arithmetic beyond the four operations and square roots. One unit is the room that
//! a node needs.

pub mod board;
mod stress;

use petgraph::unionfind::UnionFind;

pub use stress::Point;

/// Points that lie within `0..=size`.
#[derive(Default)]
pub struct Block {
    pub points: Vec<Point>,
    pub size: Point,
}

/// Connected parts largest first, then the nodes without edges as a grid in the order given.
pub fn arrange(ids: &[&str], edges: &[(usize, usize)]) -> Block {
    let mut joined = UnionFind::new(ids.len());
    for &(from, to) in edges {
        joined.union(from, to);
    }
    let mut parts = split(&joined.into_labeling(), edges);
    parts.sort_by_key(|part| std::cmp::Reverse(part.members.len()));
    let lone = parts.split_off(parts.partition_point(|part| part.members.len() > 1));
    let mut blocks: Vec<Block> = parts
        .iter()
        .map(|part| Block::around(stress::place(&part.ids(ids), &part.edges, ids.len())))
        .collect();
    if !lone.is_empty() {
        blocks.push(Block::grid(lone.len()));
        let members = lone.iter().map(|part| part.members[0]).collect();
        parts.push(Part { members, edges: Vec::new() });
    }
    assemble(&parts, &blocks, 1.0).0
}

/// Arranges each group of nodes by itself, in the order given. Also returns the corners of each.
pub fn arrange_in_groups(
    ids: &[&str],
    edges: &[(usize, usize)],
    groups: &[Vec<usize>],
) -> (Block, Vec<[Point; 2]>) {
    /// Between a group's outermost nodes and its frame.
    const MARGIN: f32 = 0.8;
    let mut group_of = vec![0; ids.len()];
    for (group, members) in groups.iter().enumerate() {
        members.iter().for_each(|&member| group_of[member] = group);
    }
    let mut parts = split(&group_of, edges);
    parts.sort_by_key(|part| group_of[part.members[0]]);
    let blocks: Vec<Block> =
        parts.iter().map(|part| arrange(&part.ids(ids), &part.edges)).collect();
    let (block, corners) = assemble(&parts, &blocks, 2.0 * MARGIN + 0.3);
    let frame = |[near, far]: [Point; 2]| [near.map(|at| at - MARGIN), far.map(|at| at + MARGIN)];
    (block, corners.into_iter().map(frame).collect())
}

/// Some of the nodes, and the edges among them in the part's own numbering.
#[derive(Default)]
struct Part {
    members: Vec<usize>,
    edges: Vec<(usize, usize)>,
}

impl Part {
    fn ids<'a>(&self, all: &[&'a str]) -> Vec<&'a str> {
        self.members.iter().map(|&member| all[member]).collect()
    }
}

/// One part a label, in order of first member. Labels are below the number of nodes.
fn split(labels: &[usize], edges: &[(usize, usize)]) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut part_of_label = vec![None; labels.len()];
    let mut places = Vec::with_capacity(labels.len());
    for (node, &label) in labels.iter().enumerate() {
        let part = *part_of_label[label].get_or_insert_with(|| {
            parts.push(Part::default());
            parts.len() - 1
        });
        places.push((part, parts[part].members.len()));
        parts[part].members.push(node);
    }
    for &(from, to) in edges {
        let ((part, from), (other, to)) = (places[from], places[to]);
        if part == other && from != to {
            parts[part].edges.push((from, to));
        }
    }
    parts
}

/// Sets blocks side by side in rows, `gap` apart.
fn assemble(parts: &[Part], blocks: &[Block], gap: f32) -> (Block, Vec<[Point; 2]>) {
    let area: f32 = blocks.iter().map(|block| (block.size[0] + gap) * (block.size[1] + gap)).sum();
    let row_width = blocks.iter().map(|block| block.size[0]).fold(area.sqrt() * 1.1, f32::max);
    let mut points = vec![[0.0; 2]; parts.iter().map(|part| part.members.len()).sum()];
    let mut corners = Vec::with_capacity(blocks.len());
    let (mut x, mut y, mut size) = (0.0, 0.0, [0.0_f32; 2]);
    for (part, block) in parts.iter().zip(blocks) {
        if x > 0.0 && x + block.size[0] > row_width {
            (x, y) = (0.0, size[1] + gap);
        }
        for (&member, point) in part.members.iter().zip(&block.points) {
            points[member] = [x + point[0], y + point[1]];
        }
        let far = [x + block.size[0], y + block.size[1]];
        corners.push([[x, y], far]);
        size = [size[0].max(far[0]), size[1].max(far[1])];
        x = far[0] + gap;
    }
    (Block { points, size }, corners)
}

impl Block {
    fn grid(count: usize) -> Self {
        let columns = count.isqrt().max(1);
        Self::around((0..count).map(|at| [(at % columns) as f32, (at / columns) as f32]).collect())
    }

    fn around(mut points: Vec<Point>) -> Self {
        let mut size = [0.0; 2];
        for axis in 0..2 {
            let least = points.iter().map(|point| point[axis]).fold(f32::INFINITY, f32::min);
            for point in &mut points {
                point[axis] -= least;
                size[axis] = point[axis].max(size[axis]);
            }
        }
        Self { points, size }
    }
}
