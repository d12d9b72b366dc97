//! Places one connected part so that distance on the page follows distance in the graph.
//!
//! This is stress minimisation by stochastic gradient descent (Zheng, Pawar and Goodman, 2018).
//! Small parts use every pair of nodes; larger ones use their edges and a few far-flung pivots.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

pub type Point = [f32; 2];

const EDGE_LENGTH: f32 = 1.3;
const DESCENT_STEPS: usize = 24;
const SPREADING_STEPS: usize = 24;
/// In a graph of more nodes than this nobody reads single nodes, and a spiral will do.
const MOST_REFINED: usize = 20_000;
/// About how many pairs of nodes the descent of a whole graph weighs.
const PAIR_BUDGET: usize = 60_000;

/// Two nodes and how far apart they belong.
struct Spring {
    moved: usize,
    anchor: usize,
    length: f32,
    /// A pivot stands for a whole region, so one node does not drag it.
    is_mutual: bool,
}

/// `graph_size` counts the nodes of every part, which share one budget of work.
pub fn place(ids: &[&str], edges: &[(usize, usize)], graph_size: usize) -> Vec<Point> {
    let mut neighbours = vec![Vec::new(); ids.len()];
    for &(from, to) in edges {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    if graph_size > MOST_REFINED {
        return spiral(&neighbours);
    }
    let mut points: Vec<Point> = ids.iter().map(|id| seeded_point(id)).collect();
    let mut springs = springs(&neighbours, edges, (PAIR_BUDGET / graph_size).max(8));
    fastrand::Rng::with_seed(1).shuffle(&mut springs);
    descend(&mut points, &springs);
    make_room(&mut points);
    for _ in 0..SPREADING_STEPS {
        push_apart(&mut points);
    }
    points
}

fn seeded_point(id: &str) -> Point {
    let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let mut random = fastrand::Rng::with_seed(id.bytes().fold(0xcbf2_9ce4_8422_2325, fnv));
    [random.f32(), random.f32()]
}

/// Nodes in breadth-first order from `start`, and each node's number of hops from it.
fn breadth_first(neighbours: &[Vec<usize>], start: usize) -> (Vec<usize>, Vec<u32>) {
    let mut hops = vec![u32::MAX; neighbours.len()];
    hops[start] = 0;
    let (mut order, mut pending) = (Vec::new(), VecDeque::from([start]));
    while let Some(node) = pending.pop_front() {
        order.push(node);
        for &next in &neighbours[node] {
            if hops[next] == u32::MAX {
                hops[next] = hops[node] + 1;
                pending.push_back(next);
            }
        }
    }
    (order, hops)
}

fn springs(neighbours: &[Vec<usize>], edges: &[(usize, usize)], pivots: usize) -> Vec<Spring> {
    let count = neighbours.len();
    let every_pair = count <= 2 * pivots;
    let spring = |moved, anchor, hops: u32, is_mutual| Spring {
        moved,
        anchor,
        length: hops as f32 * EDGE_LENGTH,
        is_mutual,
    };
    if every_pair {
        let from = |anchor| {
            let hops = breadth_first(neighbours, anchor).1;
            (0..anchor).map(move |moved| spring(moved, anchor, hops[moved], true))
        };
        return (0..count).flat_map(from).collect();
    }
    let mut springs: Vec<_> = edges.iter().map(|&(from, to)| spring(from, to, 1, true)).collect();
    let mut to_nearest_pivot = vec![u32::MAX; count];
    for _ in 0..pivots {
        let anchor = (0..count).max_by_key(|&node| to_nearest_pivot[node]).unwrap_or(0);
        for (moved, hops) in breadth_first(neighbours, anchor).1.into_iter().enumerate() {
            to_nearest_pivot[moved] = to_nearest_pivot[moved].min(hops);
            springs.extend((hops > 1).then(|| spring(moved, anchor, hops, false)));
        }
    }
    springs
}

fn descend(points: &mut [Point], springs: &[Spring]) {
    let longest = springs.iter().map(|spring| spring.length).fold(EDGE_LENGTH, f32::max);
    let mut rate = longest * longest;
    // Four square roots: the rate falls to a tenth of an edge's in sixteen steps, then settles.
    let cooling = (0.1 * EDGE_LENGTH * EDGE_LENGTH / rate).sqrt().sqrt().sqrt().sqrt();
    for _ in 0..DESCENT_STEPS {
        for spring in springs {
            let ([x, y], distance) = between(points[spring.moved], points[spring.anchor]);
            let pull = (rate / (spring.length * spring.length)).min(1.0);
            let shift = pull * (distance - spring.length) / (2.0 * distance);
            nudge(&mut points[spring.moved], [x, y], -shift);
            if spring.is_mutual {
                nudge(&mut points[spring.anchor], [x, y], shift);
            }
        }
        rate *= cooling;
    }
}

/// Evens out a drawing with a dense core, so that every node gets its unit of room and none strays.
/// Each node keeps its direction and its rank from the centre.
fn make_room(points: &mut [Point]) {
    let count = points.len() as f32;
    let centre = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f32>() / count);
    let polar: Vec<(Point, f32)> = points.iter().map(|&point| between(point, centre)).collect();
    let spread = polar.iter().map(|(_, distance)| distance * distance).sum::<f32>() / count;
    if points.len() < 12 || spread > 0.6 * count {
        return;
    }
    let mut inner_first: Vec<usize> = (0..points.len()).collect();
    inner_first.sort_by(|&a, &b| polar[a].1.total_cmp(&polar[b].1));
    for (rank, node) in inner_first.into_iter().enumerate() {
        let (offset, distance) = polar[node];
        let even = 0.72 * (rank as f32 + 0.3).sqrt();
        points[node] = offset.map(|part| part * (0.2 + 0.8 * even / distance));
    }
}

fn push_apart(points: &mut [Point]) {
    /// Bounds the work where very many nodes start on one spot.
    const MOST_IN_A_CELL: usize = 12;
    let mut cells = FxHashMap::<(i32, i32), Vec<usize>>::default();
    for node in 0..points.len() {
        let [column, row] = points[node].map(|at| at.floor() as i32);
        for around in 0..9 {
            let Some(others) = cells.get(&(column + around % 3 - 1, row + around / 3 - 1)) else {
                continue;
            };
            for &other in others.iter().rev().take(MOST_IN_A_CELL) {
                let (offset, distance) = between(points[node], points[other]);
                if distance < 1.0 {
                    let shift = (1.0 - distance) / (2.0 * distance);
                    nudge(&mut points[node], offset, shift);
                    nudge(&mut points[other], offset, -shift);
                }
            }
        }
        cells.entry((column, row)).or_default().push(node);
    }
}

/// A sunflower spiral, filled outwards from the best-connected node.
fn spiral(neighbours: &[Vec<usize>]) -> Vec<Point> {
    const GOLDEN_TURN: [f64; 2] = [-0.737_368_878_078_319_7, 0.675_490_294_261_523_8];
    let hub = (0..neighbours.len()).max_by_key(|&node| neighbours[node].len()).unwrap_or(0);
    let mut points = vec![[0.0; 2]; neighbours.len()];
    let [mut x, mut y] = [1.0, 0.0];
    for (rank, node) in breadth_first(neighbours, hub).0.into_iter().enumerate() {
        let radius = 0.65 * (rank as f64 + 0.5).sqrt();
        points[node] = [(x * radius) as f32, (y * radius) as f32];
        [x, y] = [x * GOLDEN_TURN[0] - y * GOLDEN_TURN[1], x * GOLDEN_TURN[1] + y * GOLDEN_TURN[0]];
    }
    points
}

/// The offset of `point` from `other`, and its length, which is never zero.
fn between(point: Point, other: Point) -> (Point, f32) {
    let [x, y] = [point[0] - other[0], point[1] - other[1]];
    let distance = (x * x + y * y).sqrt();
    if distance < 1e-4 { ([6e-5, 8e-5], 1e-4) } else { ([x, y], distance) }
}

fn nudge(point: &mut Point, direction: Point, by: f32) {
    *point = [point[0] + direction[0] * by, point[1] + direction[1] * by];
}
