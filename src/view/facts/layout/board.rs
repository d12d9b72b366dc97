//! Groups as lists in columns, where every label has a line of its own. In points, not cells.

use super::{Block, Point};

/// The room that one node and its label get.
pub const LINE: Point = [250.0, 22.0];
const GAP: Point = [12.0, 20.0];
/// From a group's corner to its first node.
const INSET: Point = [16.0, 22.0];
/// Width over height of the whole, which suits an enlarged pane.
const SHAPE: f32 = 2.6;

/// `groups` lists the nodes of each, largest first. Also returns the corners of each.
pub fn arrange(groups: &[Vec<usize>]) -> (Block, Vec<[Point; 2]>) {
    let count: usize = groups.iter().map(Vec::len).sum();
    let lines = (count + 2 * groups.len()) as f32;
    let most_rows = (lines * LINE[0] / LINE[1] / SHAPE).sqrt().ceil();
    let height_of = |rows: f32| INSET[1] + (rows - 0.25) * LINE[1];
    let (mut points, mut corners) = (vec![[0.0; 2]; count], Vec::new());
    // How far down each column is filled.
    let mut filled: Vec<f32> = Vec::new();
    for members in groups {
        let columns = members.len().div_ceil(most_rows as usize);
        let rows = members.len().div_ceil(columns);
        let height = height_of(rows as f32);
        let has_room = |&top: &f32| columns == 1 && top + height <= height_of(most_rows);
        let first = filled.iter().position(has_room).unwrap_or(filled.len());
        filled.resize(filled.len().max(first + columns), 0.0);
        let near = [first as f32 * LINE[0], filled[first]];
        let far = [near[0] + columns as f32 * LINE[0] - GAP[0], near[1] + height];
        filled[first..first + columns].fill(far[1] + GAP[1]);
        for (at, &member) in members.iter().enumerate() {
            let cell = [at / rows, at % rows];
            points[member] =
                [0, 1].map(|axis| near[axis] + INSET[axis] + cell[axis] as f32 * LINE[axis]);
        }
        corners.push([near, far]);
    }
    let size = [0, 1].map(|axis| corners.iter().map(|[_, far]| far[axis]).fold(0.0, f32::max));
    (Block { points, size }, corners)
}
