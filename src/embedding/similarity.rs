//! Dot products. Each is summed in one fixed order, so its bits do not depend on its company.

use std::sync::Arc;

const LANES: usize = 4;

/// One or more vectors of unit length, end to end.
pub type Vectors = Arc<[f32]>;

/// For vectors of unit length, the cosine of their angle.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    dots([a], b)[0]
}

/// Several rows at once. Rows lie apart in memory, and reading them in step hides the wait for each.
#[inline]
pub fn dots<const N: usize>(rows: [&[f32]; N], query: &[f32]) -> [f32; N] {
    let (blocks, rest) = query.as_chunks::<LANES>();
    let heads = rows.map(|row| &row.as_chunks::<LANES>().0[..blocks.len()]);
    let mut sums = [[0.0f32; LANES]; N];
    for (at, q) in blocks.iter().enumerate() {
        for row in 0..N {
            let (s, x) = (sums[row], &heads[row][at]);
            sums[row] =
                [s[0] + x[0] * q[0], s[1] + x[1] * q[1], s[2] + x[2] * q[2], s[3] + x[3] * q[3]];
        }
    }
    std::array::from_fn(|row| {
        let tail = rows[row][blocks.len() * LANES..].iter().zip(rest).map(|(x, q)| x * q);
        sums[row].into_iter().chain(tail).fold(0.0, |sum, part| sum + part)
    })
}

pub fn is_zero(vector: &[f32]) -> bool {
    vector.iter().all(|&number| number == 0.0)
}

/// Scales to unit length, and leaves a vector of zeros as it is. `None` if it is no vector.
pub fn unit(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    let length = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
    if length > 0.0 {
        vector.iter_mut().for_each(|x| *x = (f64::from(*x) / length) as f32);
    }
    (length.is_finite() && !vector.is_empty()).then_some(vector)
}
